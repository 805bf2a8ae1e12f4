"""What an audit is made of, and the constants of its formula."""

import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from hashlib import sha256
from typing import Any, Final

MAX_WEIGHT: Final = 3
MAX_QUALITY: Final = 10


class Verdict(StrEnum):
    FULL = "full"
    PARTIAL = "partial"
    DISPUTED = "disputed"
    NONE = "none"
    NOT_APPLICABLE = "n/a"


# `n/a` has no factor: it leaves the maximum as well as the points.
FACTORS: Final = {
    Verdict.FULL: Decimal("1.0"),
    Verdict.PARTIAL: Decimal("0.6"),
    Verdict.DISPUTED: Decimal("0.3"),
    Verdict.NONE: Decimal("0.0"),
}


class EvidenceKind(StrEnum):
    PROBE = "probe"
    CLAIMED_DOCS = "claimed-docs"
    GITHUB = "github"


@dataclass(frozen=True, slots=True)
class Dimension:
    key: str
    name: str
    blend: Decimal
    meaning: str


DIMENSIONS: Final = (
    Dimension(
        "agent_ready",
        "Agent-ready",
        Decimal("0.30"),
        "Can an agent that you bring find its way in and do the work, by API, MCP or command line?",
    ),
    Dimension(
        "api_quality",
        "API quality",
        Decimal("0.20"),
        "Is the API described, stable and predictable enough to build on?",
    ),
    Dimension(
        "openness",
        "Openness",
        Decimal("0.20"),
        "Can you read the source, run it yourself, and take your data elsewhere?",
    ),
    Dimension(
        "built_in_ai",
        "Built-in AI",
        Decimal("0.15"),
        "What can the product's own AI do, and how much say do you have over it?",
    ),
    Dimension(
        "automation",
        "Automation",
        Decimal("0.15"),
        "How much gets done on a schedule, on an event or in bulk, while you are away?",
    ),
)


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: EvidenceKind
    url: str
    quote: str

    @property
    def key(self) -> str:
        """The same for these words on this page, in whichever story or audit they are cited."""
        return _sha256(f"{self.url} {self.quote}")

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind.value, "url": self.url, "quote": self.quote}


@dataclass(frozen=True, slots=True)
class Story:
    id: str
    title: str
    dimension: str
    weight: int
    verdict: Verdict
    quality: int | None  # None only with `none` and `n/a`
    evidence: tuple[Evidence, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "dimension": self.dimension,
            "weight": self.weight,
            "verdict": self.verdict.value,
            "quality": self.quality,
            "evidence": [evidence.as_json() for evidence in self.evidence],
        }


@dataclass(frozen=True, slots=True)
class Audit:
    product: str
    stories: tuple[Story, ...]
    url: str | None = None  # ties the product to its listing

    @property
    def slug(self) -> str:
        """The product's identity: its name, whatever the case, spaces, dots and hyphens."""
        name = re.sub(r"[\s.-]+", "-", self.product.casefold())
        plain = "-".join(re.findall("[a-z0-9]+", name))[:60].rstrip("-")
        return name if plain == name else f"{plain or 'product'}-{_sha256(name)[:8]}"

    @property
    def evidence(self) -> list[Evidence]:
        """Each quotation once, in the order of first citation."""
        return list({each.key: each for story in self.stories for each in story.evidence}.values())

    def as_json(self) -> dict[str, Any]:
        """An audit file that reads back as this audit."""
        stories = [story.as_json() for story in self.stories]
        return {"product": self.product, "url": self.url, "stories": stories}


def _sha256(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
