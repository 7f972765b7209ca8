"""How far a start has come."""

import asyncio
from collections.abc import AsyncIterator

from .client import Json


class Progress:
    """The latest event, for any number of viewers, each of whom may arrive at any time."""

    def __init__(self) -> None:
        self._event: Json = {"progress": 5, "message": "Asking the cluster's scheduler."}
        self._changed = asyncio.Event()

    def report(self, percent: int, message: str) -> None:
        event = {"progress": percent, "message": message}
        if event != self._event:
            self._event = event
            self._changed.set()
            self._changed = asyncio.Event()

    async def __aiter__(self) -> AsyncIterator[Json]:
        while True:
            changed = self._changed
            yield self._event
            await changed.wait()
