from concurrent.futures import ThreadPoolExecutor

import pytest

from strata_stats.reports.overview import overview
from strata_stats.reports.pipeline import pipeline
from strata_stats.reports.stages import stages
from strata_stats.store.queries.scope import Scope
from tests.support.messages import LATER, envelope, take

FIRST = envelope("m1", sessionId="s1", completedAt="2027-01-03T10:00:00Z")
SAME = {
    "sessionId": "s1",
    "completedAt": "2027-01-03T11:00:00+01:00",
    "seed": 42.0,
    "par": None,
    "unknown": 1,
}


SECOND = [
    (FIRST, "duplicate"),
    (envelope("m1", **SAME), "duplicate"),
    (envelope("m2", **SAME), "duplicate"),
    (envelope("m1", **SAME | {"turns": 7}), "dead"),
    (envelope("m2", **SAME | {"turns": 7}), "dead"),
    (envelope("m1", **SAME | {"sessionId": "s2"}), "dead"),
    (envelope("m2", **SAME | {"sessionId": "s2"}), "stored"),
    (envelope("m3", **SAME | {"gameId": "other"}), "stored"),
    (envelope("s1"), "stored"),
]


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "a batch each"])
def test_either_key_finds_a_duplicate_or_a_conflict(database, together):
    messages = [FIRST, *(message for message, _ in SECOND)]
    statuses = take(database, *messages) if together else [take(database, each)[0] for each in messages]
    assert statuses == ["stored", *(status for _, status in SECOND)]
    assert {stage.mean_turns for stage in stages(database, Scope()).stages} == {6}
    assert overview(database, Scope()).sessions == 4


def test_several_consumers_keep_the_summaries_exact(database):
    messages = [envelope(str(n), playerId=f"p{n % 50}", durationMs=n) for n in range(240)]

    def consume(step):
        for start in range(0, len(messages), step):
            take(database, *messages[start : start + step][:: 1 if step % 2 else -1])

    with ThreadPoolExecutor() as pool:
        list(pool.map(consume, (11, 12, 17)))
    figures = overview(database, Scope())
    assert (figures.sessions, figures.players, figures.median_duration_ms) == (240, 50, 119.5)


def test_equal_bodies_with_their_own_message_ids_are_two_sessions(database):
    assert take(database, envelope(), envelope()) == ["stored", "stored"]


def test_the_largest_values_fit_both_databases(database):
    largest = {
        "seed": -(2**63),
        "stage": 10**6,
        "turns": 10**6,
        "durationMs": 10**11,
        "playerName": "\\\t\n😀" * 16,
    }
    times = {"startedAt": "1970-01-01T00:00:00+23:59", "completedAt": "2999-12-31T23:59:59-23:59"}
    message = envelope("😀" * 255, sessionId="😀" * 128, gameId="😀" * 64, **largest, **times)
    assert take(database, message) + take(database, message) == ["stored", "duplicate"]
    [stage] = stages(database, Scope(LATER.date(), LATER.date())).stages
    assert (stage.stage, stage.mean_turns, stage.median_duration_ms) == (10**6, 10**6, 10**11)


def test_repeats_inside_a_batch_cost_no_second_transaction(database, monkeypatch):
    transactions, writing = [], database.writing
    monkeypatch.setattr(database, "writing", lambda: transactions.append(1) or writing())
    statuses = take(database, FIRST, FIRST, envelope("m2", **SAME))
    assert (statuses, transactions) == (["stored", "duplicate", "duplicate"], [1])
    assert pipeline(database, Scope()).duplicates == 2


def test_a_conflict_names_the_key_that_was_reused_and_the_fields_that_differ(database, stats):
    second = envelope("m2", sessionId="s2")
    take(database, FIRST, second)
    reusing = envelope("m1", raw=second.body), envelope("m3", sessionId="s2", turns=7)
    assert take(database, *reusing) == ["dead", "dead"]
    assert sorted(letter["reason"].partition(".")[0] for letter in stats.letters()) == [
        "Conflict: a stored session has this message_id but differs in sessionId, completedAt",
        "Conflict: a stored session has this sessionId but differs in turns",
    ]
