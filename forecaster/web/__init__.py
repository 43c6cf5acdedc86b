"""The web console and the HTTP API."""

from forecaster.web.access import check_address
from forecaster.web.server import serve, serving

__all__ = ["check_address", "serve", "serving"]
