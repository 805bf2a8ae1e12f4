"""Giving a listing the topic whose sentences it is nearest to, or none."""

import tomllib
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Final

import numpy as np

from census.labelling.content import words_of
from census.labelling.model import Embedder, Vector, unit
from census.listing import Listing

TOPICS_FILE: Final = Path(__file__).with_name("topics.toml")
# Cosine similarities, chosen for the default model on the tuning half of bench/labels.py's data.
MIN_SIMILARITY: Final = 0.25
MIN_LEAD: Final = 0.03
_NAME_WEIGHT: Final = 0.3
# What any listing might say. This direction is taken out of every vector.
_GENERIC: Final = (
    "A tool that provides an interface for interacting with a service through its API",
    "enables seamless integration with applications, offering standardized tools and resources",
    "a TypeScript or Python implementation for accessing, retrieving and managing data",
    "connects assistants to external tools using natural language",
)
_RULES_VERSION: Final = 1  # raise it when the code would give a text another label


@dataclass(frozen=True, slots=True)
class Judgement:
    nearest: str | None
    similarity: float = 0.0
    lead: float = 0.0  # over the second nearest

    @property
    def topic(self) -> str | None:
        """None when no topic is near, or two are about as near."""
        sure = self.similarity >= MIN_SIMILARITY and self.lead >= MIN_LEAD
        return self.nearest if sure else None


class Classifier:
    def __init__(self, embedder: Embedder) -> None:
        topics: dict[str, list[str]] = tomllib.loads(TOPICS_FILE.read_text("utf-8"))
        recipe = (embedder.name, embedder.digest, topics, MIN_SIMILARITY, MIN_LEAD, _RULES_VERSION)
        self.model = embedder.name
        self.recipe = sha256(repr(recipe).encode()).hexdigest()[:16]
        self._embedder = embedder
        self._generic = unit(np.sum([embedder.embed(text) for text in _GENERIC], axis=0))
        self._topics = {topic: self._matrix(sentences) for topic, sentences in topics.items()}

    def judge(self, listing: Listing) -> Judgement:
        name, description = words_of(listing)
        if not (name or description):
            return Judgement(None)
        vector = self._embedder.embed(": ".join(filter(None, (name, description))))
        if name and description:
            vector = unit(vector + _NAME_WEIGHT * self._embedder.embed(name))
        vector = self._specific(vector)
        scores = []
        for topic, matrix in self._topics.items():
            *sentences, whole = (matrix @ vector).tolist()
            scores.append(((max(sentences) + whole) / 2, topic))
        (best, topic), (second, _) = sorted(scores, reverse=True)[:2]
        return Judgement(topic, best, best - second)

    def _matrix(self, sentences: list[str]) -> Vector:
        """A row for each sentence, and a last one for them all together."""
        rows = [self._specific(self._embedder.embed(sentence)) for sentence in sentences]
        return np.stack([*rows, unit(np.sum(rows, axis=0))])

    def _specific(self, vector: Vector) -> Vector:
        return unit(vector - (vector @ self._generic) * self._generic)
