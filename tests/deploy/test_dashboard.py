"""The dashboard against Grafana's own models, since Grafana itself is not run."""

import copy
import json
import re
import typing
from enum import Enum

import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.cog.runtime import panelcfg_config
from grafana_foundation_sdk.models.dashboard import Dashboard

from publish.sections import all_sections
from tests.harness import ROOT

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/observatory.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
register_default_plugins()


def faults(dashboard):
    model = Dashboard.from_json(dashboard)
    kept = json.loads(json.dumps(model, cls=JSONEncoder))
    kinds = {panel["type"] for panel in dashboard["panels"]} - {"row"}
    unknown = [kind for kind in kinds if panelcfg_config(kind) is None]
    return [*unknown, *lost(dashboard, kept), *ill_typed(model)]


def lost(ours, kept, path=""):
    """A model drops each key that it does not know."""
    if isinstance(ours, dict):
        for key, value in ours.items():
            yield from lost(value, (kept or {}).get(key), f"{path}/{key}")
    elif isinstance(ours, list):
        for number, value in enumerate(ours):
            yield from lost(value, kept[number] if kept else None, f"{path}/{number}")
    elif ours != kept:
        yield path


def ill_typed(model):
    """A model takes any value, so its choices, flags and numbers are checked here."""
    if isinstance(model, list):
        for item in model:
            yield from ill_typed(item)
    elif hasattr(model, "to_json"):
        for name, hint in typing.get_type_hints(type(model)).items():
            value = getattr(model, name)
            kinds = [x for x in typing.get_args(hint) or [hint] if x is not type(None)]
            if value is not None and not isinstance(value, list | dict) and len(kinds) == 1:
                (kind,) = kinds
                is_choice = isinstance(kind, type) and issubclass(kind, Enum)
                plain = {bool: bool, int: int, float: int | float, str: str}.get(kind, object)
                if not isinstance(value, plain) or (is_choice and value not in list(kind)):
                    yield f"{name}: {value!r}"
            yield from ill_typed(value)


def test_grafanas_models_know_every_key_and_value():
    assert faults(DASHBOARD) == []


@pytest.mark.parametrize(
    "mistake",
    [
        {"type": "piechrat"},
        {"gridPos": {"x": "0"}},
        {"options": {"textmode": "name"}},
        {"options": {"textMode": "names"}},
        {"targets": [{"refId": "A", "exp": "up"}]},
    ],
)
def test_the_check_finds_a_mistake(mistake):
    dashboard = copy.deepcopy(DASHBOARD)
    dashboard["panels"][1] |= mistake
    assert faults(dashboard)


def test_panel_ids_are_distinct():
    ids = [panel["id"] for panel in DASHBOARD["panels"]]
    assert len(ids) == len(set(ids))


def test_the_changes_link_to_a_page_of_the_site():
    (link,) = PANELS["Changes by class"]["links"]
    variable, page = re.fullmatch(r"\$\{(\w+):raw\}/(.+)", link["url"]).groups()
    assert variable in [declared["name"] for declared in DASHBOARD["templating"]["list"]]
    assert page in [route.file for section in all_sections().values() for route in section.routes]
