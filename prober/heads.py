"""Reading the head of a reply. A valid status line is an answer, however broken the rest."""

import re
from typing import Final, NamedTuple

MAX_HEAD: Final = 512 * 1024
END_OF_HEAD: Final = re.compile(rb"\n\r?\n")
_STATUS_LINE: Final = re.compile(rb"HTTP/(\d)(?:\.(\d))? +([1-9]\d\d)(?![^ \t\r\n])", re.IGNORECASE)
_NO_BODY: Final = frozenset({101, 204, 304})


class Head(NamedTuple):
    status: int
    headers: dict[str, str]
    persistent: bool  # the server will take another request on this connection

    @property
    def is_interim(self) -> bool:
        return self.status < 200 and self.status != 101

    def framing(self) -> bytes:
        """A well-formed head that says only where the body ends."""
        lengths = {part.strip() for part in self.headers.get("content-length", "").split(",")}
        length = lengths.pop() if len(lengths) == 1 else ""
        if self.status in _NO_BODY:
            ending = "Content-Length: 0"
        elif "chunked" in self.headers.get("transfer-encoding", "").lower():
            ending = "Transfer-Encoding: chunked"
        elif length.isascii() and length.isdecimal() and len(length) < 19:
            ending = f"Content-Length: {length}"
        else:
            ending = "Connection: close"
        return f"HTTP/1.1 200 OK\r\n{ending}\r\n\r\n".encode()


def may_become_head(data: bytes) -> bool:
    """False as soon as these first bytes cannot be the start of a reply."""
    if b"\n" in data:
        return _STATUS_LINE.match(data) is not None
    return b"HTTP/".startswith(data[:5].upper())


def parse_head(data: bytes) -> Head | None:
    """None without a valid status line. Lines that are not headers are passed over."""
    line = _STATUS_LINE.match(data)
    if not line:
        return None
    values: dict[str, list[str]] = {}
    for text in data.decode(errors="replace").split("\n")[1:]:
        name, colon, value = text.partition(":")
        if colon and not name.startswith((" ", "\t")):
            values.setdefault(name.rstrip().lower(), []).append(value.strip())
    headers = {name: ", ".join(dict.fromkeys(parts)) for name, parts in values.items()}
    closing = "close" in headers.get("connection", "").lower() or line[3] == b"101"
    return Head(int(line[3]), headers, (line[1], line[2]) == (b"1", b"1") and not closing)
