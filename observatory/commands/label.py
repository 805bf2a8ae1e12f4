"""`observatory label`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Final

import typer

from census.labelling.content import LABEL_NOTICE
from census.settings import LabelSettings
from common.errors import InputError, ObservatoryError
from observatory.terminal.output import JsonFlag, print_json, print_table
from prober.do_not_list import DoNotList
from prober.settings import ProberSettings
from storage.database import open_database
from storage.snapshots import current_snapshot, stored_census

if TYPE_CHECKING:
    from observatory.workflows.label_listings import Labelled

app = typer.Typer()
_EXTRA: Final = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


@app.command()
def label(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help="An ONNX embedding model on the Hugging Face hub, or in a folder. "
            "By default OBSERVATORY_LABEL_MODEL, or else Xenova/all-MiniLM-L6-v2.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise ObservatoryError(
            f"labelling needs {', '.join(missing)}: install this program with its `label` extra, "
            "as in pip install '.[label]'"
        )
    # These need the extra, whose absence has a message of its own.
    from census.labelling.classifier import Classifier
    from census.labelling.model import Embedder
    from observatory.workflows.label_listings import label_listings

    removed = DoNotList.read(ProberSettings.load().do_not_list)
    database = open_database()
    with database.read() as connection:
        snapshot = current_snapshot(connection)
    if snapshot is None:
        raise InputError("there is no census to label: run `observatory import` or `collect` first")
    classifier = Classifier(Embedder(model or LabelSettings.load().label_model))
    stored = stored_census(database, snapshot).listings
    shown = (x for x in stored if not removed.blocks_listing(x.name, x.url))
    labelled = label_listings(database, shown, classifier, snapshot.listings)
    _print(labelled, classifier.model, snapshot.id, as_json)


def _print(labelled: "Labelled", model: str, snapshot: int, as_json: bool) -> None:

    total, unsure = labelled.topics.total(), labelled.topics[None]
    topics = {topic: count for topic, count in labelled.topics.most_common() if topic}
    if as_json:
        about = {"notice": LABEL_NOTICE, "model": model, "snapshot": snapshot, "listings": total}
        print_json(about | {"new": labelled.new, "topics": topics, "abstained": unsure})
        return
    print(f"Snapshot {snapshot} by topic: {LABEL_NOTICE}, with {model}\n")
    print_table(["Topic", "Listings"], [*topics.items(), ("(unsure)", unsure)])
    print(f"\n{total:,} listings; {labelled.new:,} texts were new to the model.")
