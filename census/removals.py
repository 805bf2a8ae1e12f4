"""Adding to the do-not-list file, which people also edit by hand."""

import codecs
import fcntl
import os
import re
from collections.abc import Sequence
from pathlib import Path

from census.scrubbing import scrub_url
from common.errors import InputError, ObservatoryError
from prober.do_not_list import DoNotList, kind_of
from prober.urls import request_form


def checked_entry(written: str) -> str:
    """A mistyped entry would remove nothing, while its owner is told that it has."""
    text = written.strip()
    entry = (scrub_url(text) if "://" in text else text) or ""
    kind = kind_of(entry)
    if kind == "host":
        entry = entry.lstrip("*.").rstrip("./").lower()
    valid = {
        "url": request_form(re.sub("[{}]", "", entry.removeprefix("git+"))),
        "host": request_form(f"https://{entry}"),
        "name": re.fullmatch(r"@?\w[\w.:-]*/[^/].*", entry),
    }[kind]
    if not valid or re.search(r"[\s*]", text.lstrip("*")) or not text.isprintable():
        raise InputError(
            f"{written!r} is not a URL (https://acme.test/tool), a host (acme.test) "
            "or a registry name (test.acme/tool)"
        )
    return entry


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
            addition = _lines_after(before, new)
            if file.write(addition) < len(addition):  # half a URL could name a whole host
                file.truncate(len(before))
                raise ObservatoryError(f"cannot add to {path}: the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise ObservatoryError(f"cannot add to {path}: {error.strerror}") from None
    return new


def _lines_after(before: bytes, entries: Sequence[str]) -> bytes:
    wide = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    encoding = wide.get(before[:2], "utf-8")
    unfinished = entries and before and not before.endswith("\n".encode(encoding))
    lines = ["", *entries] if unfinished else entries
    return "".join(f"{line}\n" for line in lines).encode(encoding)
