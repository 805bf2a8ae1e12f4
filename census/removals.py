"""Adding to the do-not-list file, which people also edit by hand."""

import fcntl
import os
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from common.decoding import file_encoding
from common.errors import InputError, ObservatoryError
from common.files import unpacked
from prober.do_not_list import ENTRY_FORMS, DoNotList, is_entry, kind_of


def checked_entry(written: str) -> str:
    """A mistyped entry would remove nothing, while its owner is told that it has."""
    text = written.strip()
    if not is_entry(text):
        raise InputError(f"{written!r} is not {ENTRY_FORMS}")
    if kind_of(text) == "host":
        return text.lstrip("*.").rstrip("./").lower()
    return without_credentials(text)


def without_credentials(entry: str) -> str:
    """Listed URLs are stored scrubbed, so only a scrubbed entry can match one."""
    from census.scrubbing import scrub_url  # slow to load, and most lists are empty

    return (scrub_url(entry) or entry) if kind_of(entry) == "url" else entry


def add_entries(path: Path, entries: Sequence[str]) -> list[str]:
    """Append those that the file lacks, and return them. What is there stays as it is."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # In place, not replaced: a container that has the file mounted would keep the old one.
        with path.open("a+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            present = set(DoNotList.read(path).entries)
            new = [entry for entry in dict.fromkeys(entries) if entry not in present]
            file.seek(0)
            before = file.readall()
            if unpacked(stream := BytesIO(before)) is not stream:
                raise InputError(f"cannot add to {path}: it is packed, so unpack it first")
            addition = _lines_after(before, new)
            if file.write(addition) < len(addition):  # half a URL could name a whole host
                file.truncate(len(before))
                raise ObservatoryError(f"cannot add to {path}: the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise ObservatoryError(f"cannot add to {path}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise InputError(f"cannot add that entry to {path}: save the file as UTF-8 first") from None
    return new


def _lines_after(before: bytes, entries: Sequence[str]) -> bytes:
    encoding = file_encoding(before)
    if encoding in ("utf_16", "utf_32"):  # these would write a second mark, in our own byte order
        encoding += "_le" if before.startswith(b"\xff") else "_be"
    unfinished = entries and before and not before.endswith("\n".encode(encoding))
    lines = ["", *entries] if unfinished else entries
    return "".join(f"{line}\n" for line in lines).encode(encoding)
