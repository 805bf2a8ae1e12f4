"""Reading a census file, in any of the forms that people save one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Final

from census.dates import parse_date
from census.files import limits
from census.files.columns import choose, field_of
from census.files.decoding import CHUNK, check_size, lines_of, text_of
from census.files.json_records import JsonRecords
from census.files.limits import Unreadable
from census.files.sources import read_sources
from census.files.tables import table_records
from census.listing import Census, Listing
from census.scrubbing import scrubbed_listing
from census.spool import Spool
from common.errors import InputError, ObservatoryError

# After any comments, and up to five lines of title: those have no URL and are no table's header.
_JSON_START: Final = re.compile(
    r"(?P<title>(?:\s*+(?:#|//)[^\n]*+\n)*+(?:\s*+(?![^\n]*(?://|(?i:url)))[^\n\[{]++\n){0,5}?)"
    r"""[\s\x1e]*+(?:\{\s*+(?:["'}]|\w+\s*:|//|\Z)|\[\s*+(?:[\[{"'\]]|//|null|-?\d+\s*,|\Z))"""
)
_MARKUP_START: Final = re.compile(r"\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)


@contextmanager
def read_census(
    path: Path, *, snapshot_date: date | None = None, name: str | None = None
) -> Iterator[Census]:
    """The file's census, scrubbed. Every fault is raised before the block is entered.

    `snapshot_date` overrides the file's own. `name` is what messages call the file.
    """
    with ExitStack() as stack:
        try:
            census = _read(_rewindable(path, stack), snapshot_date, stack)
        except Unreadable as error:
            raise InputError(f"cannot read {name or path}: {error}") from None
        except OSError as error:
            if error.errno is None:  # how bz2 reports damage
                raise InputError(f"cannot read {name or path}: {error}") from None
            raise ObservatoryError(
                f"cannot read {name or path} by way of {gettempdir()}: {error.strerror}"
            ) from None
        yield census


def _rewindable(path: Path, stack: ExitStack) -> IO[bytes]:
    try:
        file = stack.enter_context(path.open("rb"))
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if file.seekable():
        return file
    copy = _scratch(stack)
    while copy.tell() <= limits.MAX_BYTES and (data := file.read(CHUNK)):
        copy.write(data)
    return copy


def _scratch(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(TemporaryFile())


def _read(file: IO[bytes], snapshot_date: date | None, stack: ExitStack) -> Census:
    # The first pass only parses, so a bad file is refused before the slow work of scrubbing.
    check_size(file)
    records = _records(file)
    fields = _survey(records)
    about = records.about if isinstance(records, JsonRecords) else {}
    snapshot_date = snapshot_date or _date(about.get("date"))
    sources = read_sources(about.get("sources"))
    listings = (_listing(record, fields) for record in _records(file))
    return Census(Spool(listings, _scratch(stack)), snapshot_date, sources)


def _records(file: IO[bytes]) -> Iterable[object]:
    chunks = text_of(file)
    start, blank_lines = "", 0
    for start in chunks:
        if start.strip():
            start += next(chunks, "")
            break
        blank_lines += start.count("\n")
    if found := _JSON_START.match(start):
        title = found["title"]
        first_line = 1 + blank_lines + title.count("\n")
        return JsonRecords(chain([start[len(title) :]], chunks), first_line)
    if _MARKUP_START.match(start):
        raise Unreadable("it is a web page or XML; if it was downloaded, use the raw file's URL")
    return table_records(lines_of(chain([start], chunks)), 1 + blank_lines)


def _survey(records: Iterable[object]) -> dict[str, str]:
    """Check the count, and find which field each key in the file stands for."""
    keys: set[str] = set()
    count = 0
    for count, record in enumerate(records, 1):
        if count > limits.MAX_LISTINGS:
            raise Unreadable(f"it is over the limit of {limits.MAX_LISTINGS:,} listings")
        if isinstance(record, dict):
            if not keys.issuperset(record):
                keys.update(key for key in record if len(keys) < 1000 or field_of(key))
        elif isinstance(record, str) and not record.isdigit():
            keys.add("url")
    if not count:
        raise Unreadable("it holds no listings")
    chosen = choose(sorted(keys))
    if "url" not in chosen:
        found = ", ".join(repr(key[:40]) for key in sorted(keys)[:8]) or "none"
        raise Unreadable(f'no listing has a "url" (keys found: {found})')
    return {key: field for field, spellings in chosen.items() for key in spellings}


def _listing(record: object, fields: dict[str, str]) -> Listing:
    if not isinstance(record, dict):
        return scrubbed_listing({"url": record})
    return scrubbed_listing({fields[k]: v for k, v in record.items() if v and k in fields})


def _date(written: object) -> date | None:
    if written is None or not str(written).strip():
        return None
    try:
        return parse_date(str(written))
    except ValueError as error:
        raise Unreadable(f"generated_at: {error}, or give --snapshot-date") from None
