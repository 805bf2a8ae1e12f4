"""One module per source. Each defines `COLLECTOR`, and is found by being here."""

import importlib
import pkgutil

from census.collection.harvest import Collector


def all_collectors() -> dict[str, Collector]:
    """By name, in order of precedence."""
    modules = pkgutil.iter_modules(__path__, f"{__name__}.")
    found: list[Collector] = [importlib.import_module(m.name).COLLECTOR for m in modules]
    return {item.name: item for item in sorted(found, key=lambda item: item.precedence)}
