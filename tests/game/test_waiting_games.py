"""Which waiting games count as the player's work, and what a new board does to them."""

import pytest

from strata_game.game import GameWaitingError
from strata_game.play.setups import Setup
from strata_rules import campaign
from strata_rules.rulesets import CLASSIC
from tests.support.sessions import BOARD, act


@pytest.mark.parametrize(
    ("actions", "active_ms", "is_kept"),
    [
        ("", 9_999, False),
        ("", 10_000, True),
        ("c1", 0, True),
        ("mark-c1", 0, True),
        ("cross-c1", 0, True),
        ("lock-c1", 0, True),
        ("lock-c1 lock-c1", 0, False),
    ],
)
def test_a_game_is_worth_keeping_after_a_pulse_a_note_or_ten_seconds(game, actions, active_ms, is_kept):
    session = game.suspend(act(game, game.begin(BOARD), actions), active_ms)
    assert game.is_worth_keeping(session) is is_kept


def test_a_friends_board_neither_ends_a_waiting_game_nor_is_ended(game):
    own = game.begin(BOARD)
    friends = [game.begin(Setup.as_typed(CLASSIC.build(2, seed)), beside=True) for seed in (1, 2)]
    assert game.waiting() == [own, *friends]
    later = game.begin(Setup.as_typed(CLASSIC.build(2, 3)))
    assert game.waiting() == [*friends, later]
    assert game.is_worth_keeping(friends[0])


@pytest.mark.parametrize(("stage", "ender"), [(3, "Another board"), (2, "Starting Stage 2")])
def test_the_player_is_told_what_would_end_their_game(game, stage, ender):
    act(game, game.begin(BOARD), "c1")
    with pytest.raises(GameWaitingError, match=f"Your game of Stage 3 is still waiting. {ender} ends it."):
        game.begin(Setup.as_typed(CLASSIC.build(stage, 1)))


@pytest.mark.parametrize(("code", "number"), [(campaign.BOARDS[24].code, 25), ("2G1CD-DKKG1", None)])
def test_a_typed_code_counts_for_the_campaign_unless_its_board_was_replaced(game, code, number):
    assert game.begin(Setup.from_text(code)).setup.campaign_board == number


def test_a_campaign_board_that_is_dealt_by_chance_is_not_the_campaigns(game):
    dealt = Setup.of(campaign.deal_of(1), "stage")
    assert game.begin(dealt).setup == dealt


def test_a_new_attempt_starts_without_the_padlocks_of_the_last(game):
    assert game.restart(act(game, game.begin(BOARD), "c1 lock-c1"), 0).locks == 0
