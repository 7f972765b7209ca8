"""Keeps the token from a job that listens on Bursar's port while Bursar is stopped.

Plain HTTP cannot tell such a job from Bursar, but on the same host the kernel can. The `bursar` command's
port-owner.ts applies the same rule.
"""

import asyncio
import os
import sys
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any, NamedTuple

from tornado.iostream import IOStream, SSLIOStream
from tornado.tcpclient import TCPClient

FIRST_PERSON_UID = 1000
NOBODY_UID = 65534
LISTENING = "0A"

Address = IPv4Address | IPv6Address


class HostSocket(NamedTuple):
    address: Address
    uid: int


def _address_in(words: str) -> Address:
    """The kernel prints an address as 32-bit words in the machine's byte order."""
    packed = b"".join(int(words[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(words), 8))
    address = ip_address(packed)
    return getattr(address, "ipv4_mapped", None) or address


def _sockets_on(port: int, *, listeners_only: bool) -> Iterator[HostSocket]:
    ending = f":{port:04X}"
    for table in filter(Path.exists, [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]):
        with table.open() as lines:
            next(lines)
            for _, local, _, state, _, _, _, uid, *_ in map(str.split, lines):
                # Listeners come first, which spares a busy hub the rest of the table.
                if listeners_only and state != LISTENING:
                    break
                if local.endswith(ending):
                    yield HostSocket(_address_in(local.removesuffix(ending)), int(uid))


def _owners_of(address: Address, port: int) -> list[int]:
    """Whose listener takes calls to this address, or if that has been closed, who has such calls open."""
    listeners = {at.address: at.uid for at in _sockets_on(port, listeners_only=True)}
    for closest in (address, type(address)(0), IPv6Address(0)):
        if closest in listeners:
            return [listeners[closest]]
    return [at.uid for at in _sockets_on(port, listeners_only=False) if at.address == address]


def _may_be_bursar(uid: int) -> bool:
    """System accounts are never members, so no job runs as one."""
    return uid < FIRST_PERSON_UID or uid in (NOBODY_UID, os.geteuid())


class OwnerCheckingClient(TCPClient):
    """Hangs up, before a byte is sent, on a port of this host that another person has."""

    async def connect(self, *args: Any, **kwargs: Any) -> IOStream:
        stream = await super().connect(*args, **kwargs)
        host, port, *_ = stream.socket.getpeername()
        is_this_host = host == stream.socket.getsockname()[0] or ip_address(host).is_loopback
        if is_this_host and not isinstance(stream, SSLIOStream):
            for uid in await asyncio.to_thread(_owners_of, ip_address(host), port):
                if not _may_be_bursar(uid):
                    stream.close()
                    raise ConnectionError(f"the user with uid {uid} has that port, and was sent nothing")
        return stream
