"""The job behind one notebook server."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from .client import Bursar, Json, pauses
from .errors import Refused

UNFINISHED = ("waiting", "running")


@contextmanager
def _unless_unknown() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code != "job_not_found":
            raise


async def read(bursar: Bursar, job_id: str, patience_seconds: float = 0) -> Json | None:
    """None only if Bursar itself says that there is no such job."""
    with _unless_unknown():
        return await bursar.call("GET", f"/v1/jobs/{job_id}", patience_seconds=patience_seconds)
    return None


async def follow(bursar: Bursar, job_id: str) -> AsyncIterator[Json]:
    """The job, again and again, through any outage. Reading it is also what keeps its place in the queue."""
    for pause in pauses(3):
        await asyncio.sleep(pause)
        job = await read(bursar, job_id, math.inf)
        if job is None:
            return
        yield job


async def end(bursar: Bursar, job_id: str, reason: str) -> None:
    """Returns once the job is over, however long Bursar is away: the hub never asks twice."""
    with _unless_unknown():
        await bursar.call("DELETE", f"/v1/jobs/{job_id}", query={"reason": reason}, patience_seconds=math.inf)
    async for job in follow(bursar, job_id):
        if job["state"] not in UNFINISHED:
            return


async def is_listening(host: str, port: int) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(host, port), 2)
    except (OSError, asyncio.TimeoutError):
        return False
    writer.close()
    return True
