"""The permanent removal file: URLs, hosts and registry names never listed, checked or shown."""

import codecs
import re
from collections.abc import Iterable
from functools import cached_property
from ipaddress import ip_network
from pathlib import Path
from typing import Final, Literal

from common.errors import InputError
from common.text import printable
from prober.urls import Url, host_of, parse_listed, request_form, ring_of

EntryKind = Literal["url", "host", "name"]
_ANY_ADDRESS: Final = (ip_network("0.0.0.0/0"), ip_network("::/0"))


def kind_of(entry: str) -> EntryKind:
    """`acme.test/tool` may be a registry name or a URL with no scheme, so a name counts as both."""
    if "://" in entry:
        return "url"
    return "host" if re.fullmatch(r"(\*?\.)?[^\s/@]+\.[^\s/@]+/?", entry) else "name"


class DoNotList:
    """An immutable set of entries. False when empty."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries = tuple(dict.fromkeys(entries))
        self.hosts: set[str] = set()
        self.keys: set[str] = set()
        self.names: set[str] = set()
        for entry in self.entries:
            kind = kind_of(entry)
            if kind == "host" and (url := request_form(f"https://{entry.lstrip('*.')}")):
                self.hosts.add(host_of(url))
                continue
            self.keys.add(host_and_key(entry)[1])
            if kind != "url":
                self.names.add(entry.casefold())

    @classmethod
    def read(cls, file: Path | None) -> "DoNotList":
        """One entry a line; `#` at the start of a line or after a space begins a comment.

        A file that is named but unreadable is an error: going on without it would break a promise.
        """
        if file is None:
            return cls()
        try:
            data = file.read_bytes()
        except OSError as error:
            raise InputError(
                f"cannot read OBSERVATORY_DO_NOT_LIST ({printable(str(file))}): {error.strerror}"
            ) from None
        lines = (re.split(r"(?:^|\s)#", line)[0].strip() for line in _decode(data).splitlines())
        return cls(filter(None, lines))

    def __bool__(self) -> bool:
        return bool(self.entries)

    def blocks_host(self, host: str) -> bool:
        while host and self.hosts:
            if host in self.hosts:
                return True
            host = host.partition(".")[2]
        return False

    def blocks_url(self, url: str | None) -> bool:
        """In any spelling, over http or https."""
        if not url or not self.entries:
            return False
        host, key = host_and_key(url)
        return self.blocks_host(host) or key in self.keys

    def blocks_name(self, name: str | None) -> bool:
        return bool(name and name.casefold() in self.names)

    def blocks_listing(self, name: str | None, url: str | None) -> bool:
        return self.blocks_name(name) or self.blocks_url(url)

    @cached_property
    def rings(self) -> frozenset[int]:
        """The ring positions of the URL entries, to find stored URLs without parsing them."""
        schemes = ("http", "https")
        return frozenset(ring_of(f"{scheme}://{key}") for key in self.keys for scheme in schemes)


def host_and_key(url: str) -> tuple[str, str]:
    """What host entries and URL entries are compared with, also for a URL that is uncheckable."""
    parsed = parse_listed(url, _ANY_ADDRESS)
    if isinstance(parsed, Url):
        return parsed.host, _schemeless(parsed.key)
    # A placeholder in a subdomain or port must not hide the domain.
    authority = re.match(r"\s*(?:[\w+]+://)?(?:[^/?#]*@)?([^/?#:]*)", url)
    name = re.sub(r"[{}<>$ ]", "", authority[1] if authority else "")
    origin = request_form(f"https://{name}")
    return host_of(origin) if origin else "", _schemeless(url.strip())


def _schemeless(url: str) -> str:
    return url.split("://", 1)[-1]


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


class DoNotListFile:
    """The file as it is now, for processes that outlive an edit."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._stamp = self._stat()
        self._list = DoNotList.read(file)

    def current(self) -> DoNotList:
        """The same object until the file changes. One that vanishes keeps its last entries."""
        stamp = self._stat()
        if stamp is not None and stamp != self._stamp:
            self._list, self._stamp = DoNotList.read(self._file), stamp
        return self._list

    def _stat(self) -> tuple[int, int] | None:
        try:
            status = self._file.stat() if self._file else None
        except OSError:
            return None
        return status and (status.st_mtime_ns, status.st_size)
