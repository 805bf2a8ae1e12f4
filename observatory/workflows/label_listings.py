"""Labelling the listings that lack a label, and counting the result."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from census.labelling.classifier import Classifier
from census.labelling.content import content_key
from census.listing import Listing
from observatory.terminal.output import say
from storage.database import Database
from storage.labels import Label, store_labels, stored_labels

_BATCH: Final = 500  # stored together, so an interrupted run loses only a few seconds
_SECONDS_BETWEEN_LINES: Final = 10


@dataclass(frozen=True)
class Labelled:
    topics: Counter[str | None]  # listings; None counts those on which the model abstained
    new: int  # distinct texts that the model had to read


def label_listings(
    database: Database, listings: Iterable[Listing], classifier: Classifier, expected: int
) -> Labelled:
    with database.read() as connection:
        labels = stored_labels(connection, classifier.recipe)
    cached, said_at = len(labels), time.monotonic()
    topics: Counter[str | None] = Counter()
    unsaved: dict[str, Label] = {}

    def save() -> None:
        with database.write() as connection:
            store_labels(connection, unsaved, classifier.recipe)
        unsaved.clear()

    for listing in listings:
        if (key := content_key(listing)) not in labels:
            labels[key] = unsaved[key] = Label(classifier.judge(listing).topic, classifier.model)
        topics[labels[key].topic] += 1
        if len(unsaved) >= _BATCH:
            save()
        if time.monotonic() - said_at > _SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            say(f"{topics.total():,} of {expected:,} listings")
    save()
    return Labelled(topics, len(labels) - cached)
