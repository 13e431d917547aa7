"""The main figures together, as `strata-stats report` prints them."""

from datetime import date

from strata_stats.reports.overview import Overview, overview
from strata_stats.reports.players import Players, players
from strata_stats.reports.stages import StageFigures, funnel, stages
from strata_stats.store import dead_letters
from strata_stats.store.engine.database import Database
from strata_stats.store.queries.scope import Scope


class Report(Overview):
    stages: list[StageFigures]
    stages_cut_short: bool
    campaign: list[StageFigures]
    retention: Players
    dead_letters: int


def main_figures(database: Database, scope: Scope, today: date) -> Report:
    with database.reading() as connection:
        dead = dead_letters.count(connection)
    ladder, campaign = stages(database, scope), funnel(database, scope, "campaign")
    return Report(
        **dict(overview(database, scope)),
        stages=ladder.stages,
        stages_cut_short=ladder.is_cut_short or campaign.is_cut_short,
        campaign=campaign.stages,
        retention=players(database, scope, today),
        dead_letters=dead,
    )
