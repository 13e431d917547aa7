"""Two versions of the app, or of the rules, side by side over the same dates."""

import datetime as dt
import re
from typing import Literal, TypeAlias

from strata_stats.reports.base import Figures
from strata_stats.reports.comparison import Comparison, compare
from strata_stats.reports.stages import StageFigures, funnel
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope
from strata_stats.store.summaries.blocks import Track

Field: TypeAlias = Literal["app_version", "rules_version"]

_TRACKS: tuple[Track, ...] = "campaign", "ladder"


class SharedStep(Figures):
    track: Track
    baseline: StageFigures
    current: StageFigures


class Versions(Comparison):
    baseline_version: str
    current_version: str
    steps: list[SharedStep]
    """The stages and campaign boards that were played in both."""


def played_versions(database: Database, scope: Scope, field: Field) -> list[str]:
    """The most played first."""
    with database.reading() as connection:
        sessions = scans.sessions_by(connection, with_version(scope, field, None), field)
    return [str(version) for version in sorted(sessions, key=lambda each: (-sessions[each], each))]


def version_order(version: str) -> list[tuple[int, str]]:
    """A key by which 1.9 comes before 1.10."""
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"([0-9]*)([^0-9]*)", version)]


def compare_versions(
    database: Database, scope: Scope, field: Field, baseline: str, current: str, today: dt.date
) -> Versions:
    old, new = with_version(scope, field, baseline), with_version(scope, field, current)
    steps = []
    for track in _TRACKS:
        before = {(step.game_id, step.stage): step for step in funnel(database, old, track).stages}
        steps += [
            SharedStep(track=track, baseline=before[step.game_id, step.stage], current=step)
            for step in (funnel(database, new, track).stages if before else ())
            if (step.game_id, step.stage) in before
        ]
    figures = dict(compare(database, new, old, today))
    return Versions(**figures, baseline_version=baseline, current_version=current, steps=steps)


def with_version(scope: Scope, field: Field, version: str | None) -> Scope:
    if field == "app_version":
        return scope._replace(app_version=version)
    return scope._replace(rules_version=int(version) if version else None)
