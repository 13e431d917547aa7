"""Visits every screen, as a player would reach it."""

from strata_game.ui.events import LinkOpened, Message
from strata_game.ui.scenes.practice import LESSONS
from strata_rules.grid import cells_in
from strata_rules.notation import read_moves
from strata_rules.solving.exact import solve


def win(player):
    player.pulse(*solve(player.view.board).moves)


def ask(player, key):
    """Press the key, and agree to what it costs."""
    player.key(key)
    if player.scene == "Question":
        player.key("y")


def hint(player):
    ask(player, "h")


def tour(player):
    """Yields a name at each stop. The player must be on their first run, with a server to share with."""
    yield from _campaign(player)
    yield from _endless(player)
    yield from _practice(player)
    yield from _daily(player)
    yield from _menus(player)


def _campaign(player):
    yield "first board"
    win(player)
    player.wait(0.35)
    yield "winning"
    player.wait(3)
    yield "first win"
    player.press("Next board")
    yield "invitation"
    player.press("Yes, send")
    for _ in range(3):
        win(player)
        player.press("Next board")
    yield "chapter"
    player.key("enter", "escape", "g")
    yield "campaign"
    while not any(button.spoken.startswith("Board 13,") for _, button in player.app.page.buttons):
        player.press("Later")
    player.press("Board 13,")
    yield "glass chapter"
    player.key("enter")
    player.pulse(min(cells_in(player.view.board.pulsable)))
    player.key("escape", "escape")


def _endless(player):
    player.key("n")
    yield "endless"
    player.key("5")
    yield "grade 5"
    board, right = player.view.board, solve(player.view.board).moves
    wrong = [cell for cell in cells_in(board.pulsable) if cell not in right]
    player.key("h")
    yield "cost of a hint"
    player.key("escape")
    for step in ("where", "why", "move"):
        hint(player)
        yield f"hint {step}"
    hint(player)
    player.key("v", "p")
    ground = list(cells_in(board.ground))
    player.pulse(*ground[3:7], ground[-1], ground[-1])
    yield "pencil"
    player.key("p")
    player.pulse(wrong[0])
    player.wait(1)
    player.hover(right[-1])
    yield "flat preview"
    player.key("v")
    yield "terrain preview"
    player.key("v")
    while not player.session.board.finished:
        player.pulse(wrong[len(player.session.moves) % 2])
    player.wait(1)
    yield "out of pulses"
    player.key("h", "h")
    yield "wrong pulse"
    ask(player, "s")
    while "Suppose" not in player.words and "Done" not in player.words:
        player.key("right")
    player.wait(1)
    yield "solution"
    player.key("escape", "u", "v")
    if not player.app.page.wide:
        player.press("More")
        yield "more"
        player.key("escape")
    player.key("escape", "escape", "s")
    yield "classic"
    player.key("5")
    yield "question"
    player.key("y")
    player.pulse(min(cells_in(player.view.board.pulsable)))
    player.wait(1)
    yield "stage 5"
    player.key("escape", "escape", "w")
    yield "waiting games"
    player.press("Campaign")
    player.key("g", "y")
    yield "lost"
    player.key("escape", "escape")


def _practice(player):
    player.app.handle(LinkOpened(f"#daily={player.game.today}"))
    player.wait(0)
    yield "offer of practice"
    for lesson in LESSONS:
        player.key("enter")
        yield lesson.name
        player.pulse(*read_moves(lesson.answer) * 2)
        player.wait(3)
        assert lesson.moral in player.app.outline().announcement
        yield f"{lesson.name} won"
    player.key("escape")


def _daily(player):
    player.key("d")
    player.wait(83)
    win(player)
    player.wait(4)
    yield "daily won"
    player.press("How others did")
    yield "results"
    player.key("escape", "s")
    yield "share"
    player.key("escape", "w")
    yield "cost of the solution"
    player.key("y")
    yield "explanation"
    player.key("escape", "escape", "r", "p")
    player.press("Daily")
    player.wait(2)
    yield "replay"
    player.key("escape", "escape", "escape")
    yield "home"


def _menus(player):
    menus = "a", "r", "r p", "f1", "f1 right", "f1 right right", "o"
    for keys in (*menus, *(f"o {key}" for key in "enhaif")):
        player.key(*keys.split())
        yield f"{player.scene} {keys}"
        while player.scene != "Home":
            player.key("escape")
    player.platform.can_quit = False
    for player.platform.save_risk in ("safari", "framed"):
        player.key("d")
        yield "won in Safari"
        player.key("escape")
        yield "home in Safari"
        player.key("k")
        yield "save at risk"
        player.key("escape")
    player.key("e", *"13000-001ay", "enter")
    yield "mistyped code"
    player.app.handle(Message(f"Your save was damaged. It is kept as {player.saves.folder}", warning=True))
    yield "notice"
