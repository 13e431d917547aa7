"""The manual is true. Its `sh` blocks are run; `shell` marks those that install things or need Docker."""

import json
import re

import pytest

from strata_events.contract import SessionCompleted
from strata_events.serializer.body import decode_body
from strata_game.cli import main
from strata_game.play.phases import ENDS, TRANSITIONS, Phase
from strata_rules import campaign
from strata_rules.rulesets import CLASSIC
from strata_stats.cli import commands
from strata_stats.web.dashboard.api import api
from tests.support.messages import SIX
from tests.support.programs import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_diagram_is_the_table_of_phases():
    lines = [
        "```mermaid\nstateDiagram-v2",
        f"[*] --> {Phase.PLAYING}",
        *(f"{origin} --> {to}: {name}" for (origin, name), to in TRANSITIONS.items()),
        *(f"{end} --> [*]" for end in ENDS),
    ]
    assert "\n    ".join(lines) + "\n```" in page("architecture")


def test_every_command_address_field_and_stage_is_documented():
    documented = {
        "command-line": main.list_commands(None),
        "statistics": [*commands.commands, *(route.path for route in api.routes)],
    }
    for where, names in documented.items():
        assert [name for name in names if not re.search(rf"\| `{name}\b", page(where))] == []
    assert all(f"`{field.alias}`" in page("event") for field in SessionCompleted.model_fields.values())
    for stage in CLASSIC.stages:
        assert re.search(
            rf"\| {stage.number} {stage.name} \|.*\| {stage.budget} \| {stage.least_par} \|", page("playing")
        )


def test_the_campaign_is_as_long_as_the_manual_says():
    assert f"{len(campaign.BOARDS)} boards in {len(campaign.CHAPTERS)} chapters" in page("playing")


def test_a_field_added_since_the_first_release_ignores_a_value_that_does_not_fit():
    """If this fails, declare the new field as `AddedLater`."""
    first = json.loads((ROOT / "tests/formats/schema-v1.json").read_text())["properties"]
    misfits = {
        field.alias: [{}] for field in SessionCompleted.model_fields.values() if field.alias not in first
    }
    assert misfits
    assert decode_body(json.dumps(SIX | misfits).encode(), SessionCompleted) == decode_body(
        json.dumps(SIX).encode(), SessionCompleted
    )


def test_the_files_that_the_architecture_names_exist():
    folders = [ROOT, ROOT / "game", ROOT / "events", *ROOT.glob("*/strata_*")]
    folders += [ROOT / "consumer/strata_stats" / name for name in ("web", "store")]
    names = re.findall(r"`([\w/]+(?:\.py|/))`", page("architecture"))
    assert [name for name in names if not any((folder / name).exists() for folder in folders)] == []


@pytest.mark.parametrize(
    "path", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https://)([^)#]+)(?:#([^)]+))?\)", path.read_text()):
        assert (path.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (path.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
