"""The entries that a maintainer knows about, and does not want reported again."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from common.errors import InputError
from common.files import read_text
from prober.do_not_list import host_and_key, kind_of
from prober.domains import domain_and_parents

USUAL_FILE: Final = Path(".observatory-ignore")
_MOST_BYTES: Final = 2**20
_COMMENT: Final = re.compile(r"(^|\s)#")
_BULLET: Final = re.compile(r"^[-*+]\s+")


class IgnoreFile:
    """A line is a URL in any spelling, a host with its subdomains, or a listing's name or id."""

    def __init__(self, file: Path | None) -> None:
        self.file = file or USUAL_FILE
        text = read_text(self.file, limit=_MOST_BYTES) if file or USUAL_FILE.exists() else ""
        self._lines: dict[tuple[str, str], list[int]] = {}  # by what each matches
        self._unused: set[int] = set()
        for number, line in enumerate(text.splitlines(), 1):
            if entry := _BULLET.sub("", _COMMENT.split(line)[0].strip()).strip("\"'`<>, \t"):
                self._add(number, entry)

    def _add(self, number: int, entry: str) -> None:
        if "://" in entry and len(entry.split()) > 1:
            raise InputError(
                f"{self.file}, line {number}: give one entry a line, and begin a comment with #"
            )
        host, key = host_and_key(entry.lstrip("*."))
        address = ("host", host) if kind_of(entry) == "host" else ("url", key)
        for match in (address, ("name", entry.casefold())):
            self._lines.setdefault(match, []).append(number)
        self._unused.add(number)

    def covers(self, entry: Mapping[str, Any]) -> bool:
        if not self._lines:
            return False
        host, key = host_and_key(entry["url"])
        matches = [("url", key), *(("host", domain) for domain in domain_and_parents(host))]
        matches += [("name", text.casefold()) for text in (entry["name"], entry["id"]) if text]
        lines = {number for match in matches for number in self._lines.get(match, ())}
        self._unused -= lines
        return bool(lines)

    def unused_lines(self) -> list[int]:
        """Those that have covered nothing so far: mistyped, or no longer needed."""
        return sorted(self._unused)
