"""Telling a webhook of a round that failed or was degraded."""

from forecaster.errors import ForecasterError
from forecaster.operations.ledger import Round
from forecaster.operations.plan import Job
from forecaster.sources.remote import request
from forecaster.sources.secrets import redacted
from forecaster.storage.store import Store

TIMEOUT = 10.0
# Chat services read <...> in `text` as links and mentions.
_AS_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def alert(store: Store, job: Job, outcome: Round) -> None:
    """A webhook that fails becomes one more reason in `outcome`."""
    if not job.webhook or outcome.status == "ok":
        return
    head = f"{store.folder.name}: {job.name} {outcome.status} at {outcome.slot:%Y-%m-%d %H:%M}."
    message = {
        "text": "\n".join([head, *outcome.reasons]).translate(_AS_TEXT),
        "warehouse": store.folder.name,
        "job": job.name,
        "slot": outcome.slot.isoformat(),
        "status": outcome.status,
        "reasons": outcome.reasons,
    }
    try:
        response = request("POST", job.webhook, TIMEOUT, json=message)
        if not response.is_success:
            outcome.degrade(f"The webhook answered with status {response.status_code}.")
    except ForecasterError as error:
        outcome.degrade(f"The webhook could not be called. {redacted(str(error))}")
