"""Running a warehouse day to day: rounds, the published forecast, its scorecard, status and backups."""

from forecaster.operations.adjusting import adjust, adjustments, withdraw
from forecaster.operations.backups import backup, restore
from forecaster.operations.ledger import Round
from forecaster.operations.overview import Status, status
from forecaster.operations.plan import schedule
from forecaster.operations.publishing import published
from forecaster.operations.rounds import run
from forecaster.operations.scoring import scorecard

__all__ = [
    "Round",
    "Status",
    "adjust",
    "adjustments",
    "backup",
    "published",
    "restore",
    "run",
    "schedule",
    "scorecard",
    "status",
    "withdraw",
]
