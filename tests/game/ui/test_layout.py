from itertools import combinations

import pygame
import pytest

from strata_game.ui.projection import SLOPE, TILE
from strata_rules.grid import CELLS, EVERYWHERE
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, WIN
from tests.support.tour import tour

every_size = pytest.mark.parametrize("size", SIZES, ids=str)


@every_size
def test_on_every_screen_nothing_is_cut_off_overlapping_or_tiny(home, size):
    player = Player(home, size, taught=False)
    for stop in tour(player):
        window = player.look().get_rect()
        page, view = player.screen.page, player.app.scene.view
        ink = [(label, label.picture.get_bounding_rect().move(label.place.topleft)) for label in page.labels]
        for label, box in ink:
            assert label.room.inflate(2, 2).contains(box) or not label.words, (stop, label.words)
            assert label.pixels >= 11, (stop, label.words)
        board = [view.box] if view else []
        for things in (
            [box for _, box in ink] + [box for box, _ in page.figures],
            [box for box, _ in page.buttons],
        ):
            assert all(window.contains(box) for box in things + board), stop
            for one, other in combinations(things + board, 2):
                is_in_field = stop in ("NicknameEntry", "mistyped code") and other.contains(one)
                assert is_in_field or not one.colliderect(other), (stop, one, other)


@every_size
def test_the_visible_top_of_a_low_column_among_high_ones_is_hit(home, size):
    player = Player(home, size, BOARD)
    view = player.app.scene.view
    for cell in CELLS:
        anchors = {"source": (cell + 5) % 25, "target": (cell + 6) % 25}
        view.show(view.board._replace(resonant=0, stone=0, high=EVERYWHERE ^ 1 << cell, **anchors), None)
        player.screen.resize(size)
        picture, (x, y), step = player.look(), player.top_of(cell), view.projection.step
        assert picture.get_at((x, round(y + 0.2 * step)))[:3] == (72, 56, 108)

        # Every point that is painted in the low top's colour must lead to that column.
        across, down = round(TILE * step), round(TILE * SLOPE * step)
        near = [
            (x + dx, y + dy)
            for dx in range(-across, across, step // 9)
            for dy in range(-down, down, step // 9)
        ]
        visible = [point for point in near if picture.get_at(point)[:3] == (72, 56, 108)]
        assert len(visible) > 0.2 * len(near)
        assert {view.cell_under(point) for point in visible} == {cell}
        pulsed = []
        player.app.scene.pulse = pulsed.append
        player.click((x, y), touch=True)
        assert pulsed == [cell]


@every_size
def test_one_list_of_moves_gives_the_same_log_at_every_size(home, size):
    player = Player(home, size, BOARD)
    player.pulse(*read_moves(f"e5 e5 e5 {WIN}"))
    log = player.saves.load_log(player.session.id)[1]
    assert ([action.text for action in log], player.scene) == (f"e5 e5 e5 {WIN}".split(), "Won")


def test_an_animation_ends_on_the_picture_that_reduced_motion_shows_at_once(tmp_path):
    pictures = {}
    for reduced in (True, False):
        player = Player(tmp_path / str(reduced), first=BOARD)
        player.saves.change_settings(reduced_motion=reduced)
        player.pulse(*read_moves(WIN))
        pictures[reduced, "first"] = pygame.image.tobytes(player.look(), "RGB")
        for _ in range(90):
            player.wait(1 / 30)
            player.look()
        pictures[reduced, "last"] = pygame.image.tobytes(player.look(), "RGB")
    assert (
        pictures[True, "first"]
        == pictures[True, "last"]
        == pictures[False, "last"]
        != pictures[False, "first"]
    )
