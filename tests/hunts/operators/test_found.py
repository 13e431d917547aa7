"""The steps by which the hunt has found a fault, kept so that each is tried on every run."""

import pytest

from tests.hunts.operators.games import GAMES
from tests.hunts.operators.machine import Operator

ORCHARD, QUEST, _ = GAMES


@pytest.fixture
def state():
    operator = Operator(postgresql=None)
    operator.start(backend="sqlite", size=0, seed=0)
    yield operator
    operator.teardown()


def import_file(state, games=(ORCHARD,), size=3, left_out=(), flaw=None, seed=0, shape="lines"):
    state.import_a_new_file(games, size, left_out, flaw, seed, shape)


def test_narrowing_a_flood_as_advised_spares_the_other_games(state):
    state.events_arrive(GAMES, size=8, left_out=[], flaw=None, seed=662)
    state.remove_a_flood(pick=0, narrowed_to=0)
    state.the_store_agrees_with_the_ledger()


@pytest.mark.parametrize("left_out", [["playerId"], ["playerId", "sessionId"], ["completedAt", "sessionId"]])
def test_adding_a_field_as_advised_counts_each_game_once(state, left_out):
    import_file(state, left_out=left_out)
    state.add_a_field_that_a_figure_needs(pick=0, read_in="report")
    state.the_store_agrees_with_the_ledger()


def test_importing_a_file_again_with_its_times_spares_what_came_by_the_queue(state):
    import_file(state, left_out=["completedAt"])
    state.events_arrive([ORCHARD], size=3, left_out=[], flaw=None, seed=1)
    state.add_a_field_that_a_figure_needs(pick=0, read_in="/players")
    state.the_store_agrees_with_the_ledger()


def test_a_letter_with_no_time_still_has_none_when_it_is_mended_by_hand(state):
    import_file(state, size=1, left_out=["completedAt"], flaw="schema")
    state.mend_a_dead_letter_by_hand(pick=0)
    state.the_store_agrees_with_the_ledger()


def test_erasing_a_player_spares_a_broken_line_of_another_game(state):
    import_file(state, size=1, flaw="unreadable-line")
    state.erase(state.files[0].plays[0].truth["playerId"], QUEST, names_game=True)
    state.the_store_agrees_with_the_ledger()


def test_a_broken_line_is_one_letter_however_its_file_grows(state):
    import_file(state, size=1, flaw="unreadable-line", shape="array")
    state.import_a_file_again(pick=0, more=2, seed=0, shape="array")
    state.the_store_agrees_with_the_ledger()


def test_a_players_page_lists_no_letter_of_another_game(state):
    import_file(state, [QUEST], size=1, flaw="schema", seed=0)
    import_file(state, [ORCHARD], size=1, seed=0)
    state.look_up_a_player(pick=0)


def test_a_players_data_holds_no_broken_line_of_another_game(state):
    import_file(state, [QUEST], size=1, flaw="unreadable-line")
    import_file(state, [ORCHARD], size=1)
    state.answer_a_request_for_data(pick=0)


def test_a_ban_names_the_player_as_their_page_does(state):
    state.events_arrive([ORCHARD], size=8, left_out=[], flaw=None, seed=0)
    state.ban(pick=0)


def test_erasing_a_player_spares_the_broken_line_of_one_whose_id_ends_with_theirs(state):
    import_file(state, size=1, flaw="unreadable-line")
    assert state.files[0].plays[0].player == (ORCHARD, "another-player-bob")
    state.erase("player-bob", ORCHARD, names_game=True)
    state.the_store_agrees_with_the_ledger()


def test_adding_ids_as_advised_takes_out_the_games_of_a_banned_player(state):
    import_file(state, size=1, seed=618)
    import_file(
        state, left_out=["playerName", "playerId", "completedAt", "sessionId"], flaw="schema", seed=311
    )
    state.ban(pick=0)
    state.add_a_field_that_a_figure_needs(pick=0, read_in="report")
    state.the_store_agrees_with_the_ledger()


def test_a_backups_letter_that_names_nobody_outlasts_the_erasure_of_its_player(state):
    import_file(state, size=1, left_out=["playerId"], flaw="unreadable-line")
    state.back_up()
    state.erase(state.files[0].plays[0].truth["playerId"], ORCHARD, names_game=True)
    state.cure_dead_letters(pick=0)
    state.add_a_field_that_a_figure_needs(pick=0, read_in="report")
    state.go_back_to_a_backup(pick=0, backend="sqlite", from_export=False)
    state.the_store_agrees_with_the_ledger()


def test_a_backups_letter_is_not_taken_to_have_a_field_that_its_file_gained_later(state):
    import_file(state, size=1, left_out=["playerId"], flaw="schema")
    state.back_up()
    state.cure_dead_letters(pick=0)
    state.add_a_field_that_a_figure_needs(pick=0, read_in="report")
    state.go_back_to_a_backup(pick=0, backend="sqlite", from_export=False)
    state.mend_a_dead_letter_by_hand(pick=0)
    state.the_store_agrees_with_the_ledger()
