"""Collecting a body up to a size, so that no bomb or false Content-Encoding can hurt."""

import zlib
from typing import Final

_GZIP_MAGIC: Final = b"\x1f\x8b"
_GZIP_OR_ZLIB: Final = zlib.MAX_WBITS | 32
_UNPACKED_HERE: Final = frozenset({"gzip", "x-gzip", "deflate"})
_NEVER_ASKED_FOR: Final = frozenset({"br", "zstd", "compress"})


class Body:
    def __init__(self, encoding: str, limit: int) -> None:
        self._encoding, self._limit = encoding.lower(), limit
        self._data = bytearray()
        self._first = b""
        self._received = 0
        self._unpacker: zlib._Decompress | None = None
        self._damaged = self._encoding in _NEVER_ASKED_FOR

    @property
    def is_full(self) -> bool:
        return len(self._data) > self._limit or self._received > 2 * self._limit + 1024

    def add(self, chunk: bytes) -> None:
        self._received += len(chunk)
        if self._received - len(chunk) < len(_GZIP_MAGIC) and self._encoding in _UNPACKED_HERE:
            chunk = self._first = self._first + chunk
            if len(chunk) < len(_GZIP_MAGIC):
                return
            self._unpacker = self._unpacker_for(chunk)
        if self._unpacker is None:
            self._data += chunk
            return
        try:
            while chunk and len(self._data) <= self._limit:
                if self._unpacker.eof:  # gzip members may follow one another
                    if chunk[:1] != _GZIP_MAGIC[:1]:
                        return
                    self._unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
                self._data += self._unpacker.decompress(chunk, self._limit + 1 - len(self._data))
                chunk = self._unpacker.unused_data
        except zlib.error:
            self._damaged = True

    def result(self) -> tuple[bytes, bool]:
        """The bytes, and whether they are all of what was received."""
        unfinished = self._unpacker is not None and not self._unpacker.eof
        return bytes(self._data[: self._limit]), not (self.is_full or self._damaged or unfinished)

    def _unpacker_for(self, start: bytes) -> "zlib._Decompress | None":
        """The bytes decide: servers say gzip of plain text, and deflate of two formats."""
        if start.startswith(_GZIP_MAGIC) or (start[0] == 0x78 and (0x7800 | start[1]) % 31 == 0):
            return zlib.decompressobj(_GZIP_OR_ZLIB)
        return zlib.decompressobj(-zlib.MAX_WBITS) if self._encoding == "deflate" else None
