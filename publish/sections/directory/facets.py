"""The ways into the directory (type, category, topic and client), and their lists' addresses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from typing import Final

from scoring.quality.order import RECOMMENDED

FOLDERS: Final = {"type": "types", "category": "categories", "topic": "topics", "client": "clients"}


@dataclass
class Group:
    facet: str
    key: str
    label: str
    slugs: set[str] = field(default_factory=set)

    def path(self, sort: str = RECOMMENDED, page: int = 1) -> str:
        return f"directory/{FOLDERS[self.facet]}/{self.key}/{sort}/{page}.html"


def list_path(facet: str, name: str) -> str:
    return Group(facet, key_of(name), name).path()


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """A safe folder name for any text. A key is its own key, so a filter takes either."""
    key = "-".join(re.findall(r"[a-z0-9_]+", name.lower()))
    if key and re.fullmatch(r"[\w &,/-]{1,60}", name, re.ASCII):
        return key
    digest = blake2b(name.encode(errors="replace"), digest_size=4).hexdigest()
    return f"{key[:40]}-{digest}".lstrip("-").replace("--", "-")


def grouped(facet: str, members: Iterable[tuple[str, str, str]]) -> dict[str, Group]:
    """From (slug, name, label) to the groups by key, the largest first."""
    groups: dict[str, Group] = {}
    for slug, name, label in members:
        if (key := key_of(name)) not in groups:
            groups[key] = Group(facet, key, label)
        groups[key].slugs.add(slug)
    return dict(sorted(groups.items(), key=lambda pair: (-len(pair[1].slugs), pair[0])))
