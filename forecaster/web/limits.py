"""The stated limits, and the lanes that keep a crowd of clients from slowing the scheduled runs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from fastapi import Depends, Request

from forecaster.errors import BusyError

MEGABYTE = 2**20
BODY_BYTES = 2 * MEGABYTE
UPLOAD_BYTES = 100 * MEGABYTE
RESULT_ROWS = 100_000
RESULT_BYTES = 50 * MEGABYTE
SHOWN_ROWS = 200
WHATIF_POINTS = 10_000
QUERY_SECONDS = 10
QUERY_MEGABYTES = 500
WAIT_SECONDS = 30

# How many requests of a kind work at once. They share the scheduler's process; the others wait idle.
LANES = {"read": 2, "whatif": 1, "rework": 1, "sql": 2, "write": 1}


def new_lanes() -> dict[str, asyncio.Semaphore]:
    return {name: asyncio.Semaphore(width) for name, width in LANES.items()}


def lane(name: str) -> Any:
    """A dependency that makes a request wait for its turn."""

    async def turn(request: Request) -> AsyncIterator[None]:
        semaphore = request.app.state.lanes[name]
        try:
            await asyncio.wait_for(semaphore.acquire(), WAIT_SECONDS)
        except TimeoutError:
            raise BusyError(
                f"Other requests kept this one waiting for {WAIT_SECONDS} s. Try again."
            ) from None
        try:
            yield
        finally:
            semaphore.release()

    # Ends with the work, so that a client who is slow to read its answer holds no one up.
    return Depends(turn, scope="function")
