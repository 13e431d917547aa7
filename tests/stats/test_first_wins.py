"""A player's first win of a stage, which must be the same however many sessions are read at once."""

import pytest

from strata_stats.reports.stages import stages
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope
from tests.support.messages import envelope, take

pytestmark = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


def played(player, day, outcome, stage):
    completed_at = f"2027-01-{day:02}T10:00:00Z"
    return envelope(playerId=player, outcome=outcome, stage=stage, completedAt=completed_at)


# For each stage: who played it on which day, and then its starters, its winners and their mean tries.
HISTORIES = {
    "later games are no tries": ([("a", 1, "won"), ("a", 2, "failed"), ("a", 3, "won")], (1, 1, 1)),
    "earlier losses are": ([("a", 1, "failed"), ("a", 2, "abandoned"), ("a", 3, "won")], (1, 1, 3)),
    "a win elsewhere is no win here": ([("a", 4, "failed")], (1, 0, None)),
    "two wins at one moment are one": ([("a", 1, "won"), ("a", 1, "won")], (1, 1, 1)),
    "a loss at the moment of a win came first": ([("a", 1, "won"), ("a", 1, "failed")], (1, 1, 2)),
    "nobody is no player": ([(None, 1, "failed"), (None, 2, "won")], (0, 0, None)),
    "a newcomer has tries of their own": (
        [("a", 1, "won"), ("b", 5, "failed"), ("b", 6, "won")],
        (2, 2, 1.5),
    ),
}


@pytest.mark.parametrize("at_once", [1, 1000])
def test_a_player_wins_a_stage_once_and_only_the_losses_before_that_are_tries(database, monkeypatch, at_once):
    monkeypatch.setattr(scans, "_SESSIONS_PER_FRAME", at_once)
    for stage, (history, _) in enumerate(HISTORIES.values(), 1):
        take(database, *(played(*each, stage) for each in history))
    figures = [
        (each.players_started, each.players_won, each.mean_attempts_to_first_win)
        for each in stages(database, Scope()).stages
    ]
    assert dict(zip(HISTORIES, figures, strict=True)) == {name: each for name, (_, each) in HISTORIES.items()}
