"""Joined ids count as one player in every figure, and stay joined through pruning, backups and erasure."""

import json
import random
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest

from strata_stats import times
from strata_stats.maintenance.joining import join
from strata_stats.maintenance.pruning import prune
from strata_stats.reports.daily import daily
from strata_stats.store.engine.database import Database
from strata_stats.store.players import names
from strata_stats.store.players.links import Link
from strata_stats.store.players.players import Player, hash_id
from tests.support.messages import LATER, daily_win, envelope, take

DAY = date(2027, 1, 1)
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


def player(name):
    return Player(hash_id(f"id-of-{name}"), "strata-relay")


def link(database, name, main):
    join(database, {Link(player(name), f"id-of-{main}"): f"id-of-{name}"})


def rename(database, name, nickname, at=NOON):
    with database.writing() as connection:
        names.keep(connection, [names.Name(player(name), nickname, times.to_ms(at))])


def rows(database):
    return [
        (each.player_name, each.name_hidden, each.duration_ms)
        for each in daily(database, DAY, LATER, 1).leaderboard
    ]


@pytest.fixture
def other(tmp_path):
    """A second store, with the setting that names it."""
    with closing(Database(url := f"sqlite:///{tmp_path}/other.sqlite3")) as database:
        database.migrate()
        yield database, {"STRATA_DATABASE_URL": url}


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_those_of_players_who_always_had_one_id(database, stats, other, seed):
    chance, people, (plain, in_plain) = random.Random(seed), ["abcd", "ef", "g"], other
    steps = [pair for ids in people for pair in pairwise(ids)] + ["prune"] + ["game"] * 20
    chance.shuffle(steps)
    for minute, step in enumerate(steps):
        at = NOON + timedelta(minutes=minute)
        if step == "game":
            ids, fields = (
                chance.choice(people),
                {"durationMs": chance.randrange(5000, 9000), "playerName": None},
            )
            take(database, daily_win(DAY, chance.choice(ids), f"{at:%T}Z", **fields), at=at)
            take(plain, daily_win(DAY, ids[0], f"{at:%T}Z", **fields), at=at)
        elif step == "prune":
            list(prune(database, at)), list(prune(plain, at))
        else:
            link(database, *chance.sample(step, 2))
    expected = stats.report(**in_plain), rows(plain)
    assert (stats.report(), rows(database)) == expected
    stats("rebuild")
    assert (stats.report(), rows(database)) == expected
    stats("erase", f"id-of-{chance.choice(people[0])}"), stats("erase", "id-of-a", **in_plain)
    assert (stats.report(), rows(database)) == (stats.report(**in_plain), rows(plain))


@pytest.mark.parametrize("way", ["import", "carry-over"])
def test_links_names_and_hidden_names_survive_a_restore(database, stats, other, way):
    wins = [
        daily_win(DAY, name, f"10:00:0{n}Z", durationMs=5000 + n) for n, name in enumerate(["old", "main"])
    ]
    take(database, *wins, at=NOON)
    backup, (restored, in_restored) = stats("export").stdout, other
    stats("hide-name", wins[0].message_id)
    rename(database, "main", "Older"), rename(database, "old", "Newer", NOON + timedelta(1))
    link(database, "old", "main")
    if way == "carry-over":
        stats("import", "-", stdin=backup, **in_restored)
    stats(way, "-", stdin=stats("export").stdout, **in_restored)
    assert rows(restored) == rows(database) == [("Newer", True, 5000)]
    theirs = stats("export", "--player", "id-of-old", **in_restored).stdout
    assert all(word in theirs for word in ("Newer", "joined", wins[0].message_id, wins[1].message_id))


def test_an_erasure_leaves_no_id_name_or_dead_letter_under_either_id(database, stats):
    take(database, daily_win(DAY, "old"), daily_win(DAY, "old", stage=0), daily_win(DAY, "main", stage=0))
    link(database, "old", "main"), rename(database, "main", "Ada")
    assert "sessions: 1; dead letters: 2" in stats("erase", "id-of-main").stdout
    rename(database, "old", "Ada"), link(database, "new", "main")
    assert [word for word in ("id-of", "Ada") if word in stats("export").stdout] == []


@pytest.mark.parametrize("given", ["id-of-old", "id-of-main"])
def test_a_players_export_has_the_dead_letters_of_all_their_ids(database, stats, given):
    take(database, *(daily_win(DAY, name, stage=0) for name in ("old", "main", "stranger")))
    link(database, "old", "main")
    letters = [
        line for line in stats("export", "--player", given).stdout.splitlines() if '"deadLetter"' in line
    ]
    assert [json.loads(line)["body"]["playerId"] for line in letters] == ["id-of-old", "id-of-main"]


def test_a_player_who_has_only_set_a_name_can_have_it_and_is_erased_in_their_game(database, stats):
    rename(database, "new", "Ada")
    assert "Ada" in stats("export", "--player", "id-of-new").stdout
    stats("export", "--player", "id-of-new", "--game", "another", status=1)
    stats("erase", "id-of-new")
    assert "Ada" not in stats("export").stdout
    assert take(database, daily_win(DAY, "new"), envelope(playerId="id-of-new")) == ["erased", "stored"]


def test_an_older_backup_does_not_bring_back_a_name_that_was_changed(database, stats):
    take(database, daily_win(DAY, "ada"), at=NOON)
    rename(database, "ada", "Real Name")
    backup = stats("export").stdout
    rename(database, "ada", "Alias", NOON + timedelta(1))
    stats("import", "-", stdin=backup)
    assert [name for name, _, _ in rows(database)] == ["Alias"]


def test_a_name_is_pruned_with_its_players_last_session(database, stats):
    take(database, daily_win(DAY, "gone"), daily_win(DAY, "here"), at=NOON)
    take(database, daily_win(DAY + timedelta(1), "here"), at=LATER)
    rename(database, "gone", "Lapsed"), rename(database, "here", "Regular")
    list(prune(database, NOON + timedelta(1)))
    assert [word for word in ("Lapsed", "Regular") if word in stats("export").stdout] == ["Regular"]
    assert [name for name, _, _ in rows(database)] == [None, None]
