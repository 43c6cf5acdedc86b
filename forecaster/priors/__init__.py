"""What an engineer knows before the data: a design curve or a sister site, as imagined history."""

from forecaster.priors.imagined import prior_of
from forecaster.priors.setting import set_prior

__all__ = ["prior_of", "set_prior"]
