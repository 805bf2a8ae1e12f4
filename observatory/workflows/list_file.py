"""A maintainer's own list: where its addresses stand, and a patch that replaces some."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Final

from census.links import urls_in
from census.scrubbing import scrub_url
from common.decoding import file_encoding
from common.errors import InputError
from common.files import read_text
from prober.urls import ANY_ADDRESS, Url, parse_listed, url_id

# They would end a link in Markdown, a cell in a table or a string in JSON.
_DELIMITERS: Final = re.compile(r"""[\s"'`()<>|\\,;\[\]]|[.:!?*_~]$""")
_MARKDOWN_ESCAPE: Final = re.compile(r"\\(?=[_*~()\[\]#&-])")
_LINE: Final = re.compile(r"[^\n]*\n|[^\n]+")


class ListFile:
    def __init__(self, path: Path) -> None:
        self.path, self._text = path, read_text(path)
        self._lines = _LINE.findall(self._text)
        self._places: dict[str, list[int]] = {}  # indexes of lines, by `url_id`
        for index, line in enumerate(self._lines):
            for _, _, identity in _addresses_in(line):
                self._places.setdefault(identity, []).append(index)

    @property
    def name(self) -> str:
        """From the working folder, as `git apply` and GitHub's annotations expect."""
        return Path(os.path.relpath(self.path)).as_posix()

    def has(self, entry: Mapping[str, Any]) -> bool:
        return entry["url_id"] in self._places

    def line_of(self, entry: Mapping[str, Any]) -> int | None:
        """Where the address stands; if in several lines, the first that also has the name."""
        places = self._places.get(entry["url_id"]) or [
            index for index, line in enumerate(self._lines) if entry["url"] in line
        ]
        name = entry["name"] or ""
        named = (i for i in places if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._lines[i]))
        return 1 + next(named, places[0]) if places else None

    def patchable_encoding(self) -> str:
        """Raises InputError for a file whose lines a patch cannot match."""
        data = self.path.read_bytes()
        encoding = "" if b"\0" in data else file_encoding(data)
        if not encoding:
            raise InputError(
                f"{self.path} is packed, or saved as UTF-16 or UTF-32, and no patch applies to "
                "that: save it as plain UTF-8 text"
            )
        return encoding

    def patch(self, ends: Mapping[str, str]) -> bytes:
        """A unified diff that replaces addresses, given by `url_id`. It keeps every other byte."""
        encoding = self.patchable_encoding()
        before = _LINE.findall(self.path.read_bytes().decode(encoding))
        after = [_replaced(line, ends) for line in before]
        old, new = ([line.encode(encoding) for line in side] for side in (before, after))
        old_name, new_name = (
            os.fsencode(f"{side}/{self.name}" + "\t" * (" " in self.name)) for side in "ab"
        )
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
            for line in difflib.diff_bytes(difflib.unified_diff, old, new, old_name, new_name)
        )


def _addresses_in(line: str) -> Iterator[tuple[int, int, str]]:
    for start, end in urls_in(line):
        listed = _MARKDOWN_ESCAPE.sub("", line[start:end]).replace("&amp;", "&")
        url = parse_listed(scrub_url(listed), ANY_ADDRESS)
        if isinstance(url, Url):
            yield start, end, url_id(url.ring)


def _replaced(line: str, ends: Mapping[str, str]) -> str:
    """A server chose the new address, so nothing in it may reach outside the link."""
    for start, end, identity in reversed(list(_addresses_in(line))):
        if identity in ends:
            origin, slash, rest = re.split(r"(?<![:/])(/)", ends[identity], maxsplit=1)
            safe = _DELIMITERS.sub(lambda found: f"%{ord(found[0]):02X}", rest)
            fragment = "".join(line[start:end].partition("#")[1:])
            line = f"{line[:start]}{origin}{slash}{safe}{fragment}{line[end:]}"
    return line
