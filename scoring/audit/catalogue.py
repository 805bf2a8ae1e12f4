"""The stories that an audit starts from, each with what earns its verdicts."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from scoring.audit.documents import parse_yaml


@dataclass(frozen=True, slots=True)
class CatalogueStory:
    id: str
    dimension: str
    weight: int
    title: str
    full: str
    partial: str
    none: str
    probes: tuple[str, ...]  # those whose findings bear on it


@cache
def catalogue() -> tuple[CatalogueStory, ...]:
    text = files(__package__).joinpath("catalogue.yaml").read_text(encoding="utf-8")
    return tuple(
        CatalogueStory(
            **entry | {"weight": int(entry["weight"]), "probes": tuple(entry.get("probes", ()))}
        )
        for entry in parse_yaml(text, unique_keys=True)
    )
