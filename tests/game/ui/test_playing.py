"""A game from its start to its end."""

import random

from strata_game.ui.events import Key, PointerDown, PointerMoved, Resized, Shown
from strata_game.ui.navigator import SCENES
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, bodies, entries
from tests.support.statistics_server import FakeNetwork
from tests.support.tour import win

C1, E5 = read_moves("c1 e5")
EVERY_PULSE = "c1 c1 e5 e5 e4 e4"


def test_the_phase_chooses_the_scene(player):
    player.pulse(*read_moves(EVERY_PULSE))
    seen = [player.scene]
    for keys in ("s y", "escape", "u", "g y"):
        player.key(*keys.split())
        seen.append(player.scene)
        assert type(player.app.scene) is SCENES[player.session.phase]
    assert seen == ["Exhausted", "Watching", "Exhausted", "Playing", "Lost"]


def test_a_daily_win_pays_off_in_order(player):
    player.key("escape", "d")
    win(player)
    assert "Perfect" not in player.words
    assert not player.view.motion.is_lit(player.view.board.target, player.platform.now())
    first_seen = {}
    for frame in range(120):
        player.wait(1 / 30)
        for words in ("Perfect", "day streak"):
            if words in player.words:
                first_seen.setdefault(words, frame)
    stars, streak = first_seen.values()
    assert 0 < stars < streak
    assert (player.platform.buzzes, player.view.flat) == (1, False)


def test_with_reduced_motion_the_win_is_all_there_at_once(player):
    player.platform.prefers_reduced_motion = True
    player.key("escape", "d")
    win(player)
    assert "streak" in player.words
    assert player.app.delay > 0
    assert player.platform.buzzes == 0


def test_an_idle_board_draws_nothing(player):
    player.pulse(C1)
    player.wait(2)
    for _ in range(20):
        player.platform.seconds += player.app.delay
        assert player.app.frame() is None
    assert player.platform.seconds == 22


def test_the_clock_survives_a_crash_and_stops_at_home_and_out_of_sight(player, home):
    player.pulse(C1)
    player.wait(12)
    after_crash = Player(home)
    after_crash.wait(50)
    after_crash.key("c")
    after_crash.app.handle(Shown(False))
    after_crash.wait(50)
    after_crash.app.handle(Shown(True))
    after_crash.pulse(*read_moves("d1 c2"))
    assert bodies(player.saves)[0]["durationMs"] == 10_000  # The clock is saved every five seconds.


def test_a_replay_shows_every_step_and_records_nothing(player):
    player.pulse(E5, C1)
    player.press("Take back e5")
    win(player)
    player.key("escape", "r", "p", "tab", "tab", "enter")
    captions = []
    for _ in range(5):
        player.wait(1)
        captions.append(player.app.outline().announcement)
    assert captions == ["Pulse e5.", "Pulse c1.", "Take back e5.", "Pulse d1.", "Pulse c2."]
    assert len(entries(player.saves)) == 1


def test_the_second_window_is_told_and_loses_nothing(player, home):
    other = Player(home, first=BOARD)
    player.pulse(C1)
    other.pulse(C1)
    assert "another window" in other.words
    other.key("enter", "c")
    assert other.session.moves == (C1,)


def test_random_input_leaves_one_event_for_each_touched_closed_session(home):
    chance, player = random.Random(2027), Player(home, SIZES[0], taught=False, network=FakeNetwork())
    keys = [
        *"uyhsrncdaeopgvtmwilkbx.12345",
        *["enter", "space", "tab", "left", "right", "up", "down", "escape"] * 2,
    ]
    scenes, touched = set(), set()
    for _ in range(8_000):
        luck, point = chance.random(), (chance.randrange(320), chance.randrange(500))
        if luck < 0.1:
            player.app.handle(PointerMoved(point))
        elif luck < 0.15:
            player.app.handle(PointerDown(point, secondary=True))
        elif luck < 0.25 and player.scene == "Playing":
            player.key("h", "y")  # Luck alone would hardly ever win.
        elif luck < 0.7:
            player.click(point, touch=luck < 0.4)
        elif luck < 0.97:
            player.app.handle(Key(chance.choice(keys)))
        elif luck < 0.995:
            player.wait(chance.random())
        else:
            for size in ((chance.randint(1, 900), chance.randint(1, 900)), (1, 1), SIZES[0]):
                player.app.handle(Resized(*size))
                player.wait(0)
        scenes.add(player.scene)
        if player.app.navigator.live and player.session.touched:
            touched.add(player.session.id)

    closed = touched - {session.id for session in player.game.waiting()}
    assert sorted(body["sessionId"] for body in bodies(player.saves)) == sorted(closed)
    assert {body["outcome"] for body in bodies(player.saves)} == {"won", "failed", "abandoned"}
    assert len(scenes) >= 18
    assert "Notice" not in scenes


def test_the_clock_stops_while_help_hides_the_board(player):
    player.wait(3)
    player.key("f1")
    player.wait(30)
    assert player.app.navigator.live.active_ms == 3000


def test_a_reload_keeps_the_pencil_on_and_the_next_board_does_not(player, home):
    player.key("p")
    again = Player(home, first=player.app.outline().place)
    again.pulse(C1)
    assert (again.session.marks, again.session.moves) == (1 << C1, ())
    again.key("escape", "d")
    assert again.app.navigator.live.tool == "pulse"


def test_the_pulses_left_are_counted_against_the_budget_and_par_is_said_to_be_the_shortest_win(player):
    player.pulse(*read_moves("e5 c1"))
    assert "4 pulses left of 6 · shortest win: 3 (par)" in player.words


def test_the_first_padlock_says_that_its_tile_can_still_change_and_so_does_the_lock_tool(player):
    told = []
    for cell in read_moves("c1 e5"):
        player.hover(cell)
        player.key("l")
        told.append("Pulses beside it still change it." in player.words)
    assert told == [True, False]
    player.press("Lock")
    assert "Pulses beside them still change them." in player.words
