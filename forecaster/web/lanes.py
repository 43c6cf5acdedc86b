"""Requests take turns, so that a crowd of clients does not slow the scheduler, whose process they share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, Request

from forecaster.errors import BusyError
from forecaster.web import limits

Busy = Callable[[], bool]

# How many requests of each kind work at once. The others wait idle.
WIDTHS = {"read": 2, "whatif": 1, "rework": 1, "sql": 2, "write": 1}
# Leaves a round the interpreter most of the time, yet keeps answers coming through a long one.
GIVE_WAY_SECONDS = 0.15


def never() -> bool:
    return False


class Lanes:
    def __init__(self, busy: Busy) -> None:
        self._busy = busy
        self._places = {name: asyncio.Semaphore(width) for name, width in WIDTHS.items()}

    @asynccontextmanager
    async def turn(self, name: str) -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(self._places[name].acquire(), limits.WAIT_SECONDS)
        except TimeoutError:
            raise BusyError(
                f"Other requests kept this one waiting for {limits.WAIT_SECONDS} s. Try again."
            ) from None
        try:
            if self._busy():
                await asyncio.sleep(GIVE_WAY_SECONDS)
            yield
        finally:
            self._places[name].release()


def lane(name: str) -> Any:
    """A dependency that makes a request wait for its turn."""

    async def turn(request: Request) -> AsyncIterator[None]:
        async with request.app.state.lanes.turn(name):
            yield

    # Ends with the work, so that a client who is slow to read its answer holds no one up.
    return Depends(turn, scope="function")
