"""Collecting a body up to a size, so that no bomb or false Content-Encoding can hurt."""

import re
import zlib
from typing import Final

_GZIP_MAGIC: Final = b"\x1f\x8b"
_GZIP_OR_ZLIB: Final = zlib.MAX_WBITS | 32
_UNPACKED_HERE: Final = frozenset({"gzip", "x-gzip", "deflate"})
NEVER_ASKED_FOR: Final = frozenset({"br", "zstd", "compress"})
_DATA_LINE: Final = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|[\r\n])data[:\r\n]")
_BLANK_LINE: Final = re.compile(rb"\n\n|\r\r|\n\r")
_OVERLAP: Final = 8  # bytes that are searched again, since a match may span two chunks


class Body:
    def __init__(self, encoding: str, limit: int, *, one_event: bool = False) -> None:
        self._awaited = [_BLANK_LINE, _DATA_LINE] if one_event else None  # the last comes first
        self._searched = 0
        self._encoding, self._limit = encoding.lower(), limit
        self._data = bytearray()
        self._first = b""
        self._received = 0
        self._unpacker: zlib._Decompress | None = None
        self._damaged = self._encoding in NEVER_ASKED_FOR

    @property
    def is_full(self) -> bool:
        return len(self._data) > self._limit or self._received > 2 * self._limit + 1024

    @property
    def is_enough(self) -> bool:
        """Full, or past the end of the one event that was wanted. Comments are no event."""
        while self._awaited and (found := self._awaited[-1].search(self._data, self._searched)):
            self._awaited.pop()
            self._searched = found.end() - 1
        self._searched = max(self._searched, len(self._data) - _OVERLAP)
        return self._awaited == [] or self.is_full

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
        return bytes(self._data)[: self._limit], not (self.is_full or self._damaged or unfinished)

    def _unpacker_for(self, start: bytes) -> "zlib._Decompress | None":
        """The bytes decide: servers say gzip of plain text, and deflate of two formats."""
        if start.startswith(_GZIP_MAGIC) or (start[0] == 0x78 and (0x7800 | start[1]) % 31 == 0):
            return zlib.decompressobj(_GZIP_OR_ZLIB)
        return zlib.decompressobj(-zlib.MAX_WBITS) if self._encoding == "deflate" else None
