"""One accepted connection, plain or TLS, that knows when each of its bytes arrived."""

import contextlib
import select
import socket
import ssl
import struct
import sys
import time
from typing import Final

_SO_TIMESTAMPNS: Final = 35  # Linux; the socket module has no name for it
_TIMESPEC: Final = struct.Struct("@ll")


def stamp_arrivals(listener: socket.socket) -> None:
    """Have the kernel time each packet, so that a gap is exact however late a thread runs."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)


class Wire:
    """TLS runs through memory buffers, since an `SSLSocket` would hide the kernel's timestamps."""

    def __init__(self, accepted: socket.socket, context: ssl.SSLContext | None) -> None:
        accepted.setblocking(True)
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = accepted
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = None
        if context:
            self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self.arrived = 0.0  # of the latest bytes, on the clock of time.time()

    def receive(self) -> bytes:
        """Some bytes. Raises OSError once the client has gone."""
        if self._tls is None:
            return self._receive_packet()
        while True:
            try:
                if data := self._tls.read(65536):
                    return data
                raise ConnectionResetError
            except ssl.SSLWantReadError:
                pass
            finally:
                self._flush()
            self._incoming.write(self._receive_packet())

    def send(self, data: bytes) -> None:
        if self._tls is None:
            self._socket.sendall(data)
        elif data:
            self._tls.write(data)
            self._flush()

    def wait(self, seconds: float) -> None:
        """Sleep, but raise OSError as soon as the client gives up."""
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        if poller.poll(seconds * 1000):
            raise ConnectionResetError

    def reset_on_close(self) -> None:
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def _receive_packet(self) -> bytes:
        data, ancillary, _, _ = self._socket.recvmsg(65536, socket.CMSG_SPACE(_TIMESPEC.size))
        if not data:
            raise ConnectionResetError
        self.arrived = time.time()
        for _, kind, stamp in ancillary:
            if kind == _SO_TIMESTAMPNS:
                seconds, nanoseconds = _TIMESPEC.unpack(stamp)
                self.arrived = seconds + nanoseconds / 1e9
        return data

    def _flush(self) -> None:
        if pending := self._outgoing.read():
            self._socket.sendall(pending)
