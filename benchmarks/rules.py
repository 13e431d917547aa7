"""The rules and the solver, beside the plain reference."""

import random
import time
from itertools import islice, pairwise
from statistics import mean

from benchmarks.scoreboard import seconds, show
from strata_rules.pulse import pulse
from strata_rules.rulesets import CLASSIC, GRADED, REASONED, SEED_COUNT
from strata_rules.solving.exact import solve
from strata_rules.solving.reasoning import hint
from tests import reference


def run():
    chance = random.Random(99)
    wanted = [(1 + index % 5, seed) for index, seed in enumerate(chance.sample(range(SEED_COUNT), 5000))]
    moves = [(puzzle.board, puzzle.witness[0]) for puzzle in (CLASSIC.build(*each) for each in wanted)]
    plain_moves = [(reference.plain(board), cell) for board, cell in moves]
    jobs = (
        lambda: [reference.won(reference.pulse(*move)) for move in plain_moves],
        lambda: [pulse(*move).won for move in moves],
        lambda: [CLASSIC.build(*each).seed for each in wanted],
    )
    plain, ours, building = map(min, zip(*([seconds(job) for job in jobs] for _ in range(5)), strict=True))
    show("A pulse and its win check", ours / len(moves) * 1e6, "us")
    show("  times the reference's speed", plain / ours, "x", at_least=5)
    show("Building a board, in reference pulses", building / plain, at_most=3)

    boards = [dealt.puzzle.board for dealt in islice(CLASSIC.deals(5, 99), 60)]
    plain = mean(seconds(lambda board=board: next(reference.shortest_wins(board))) for board in boards)
    ours = mean(seconds(lambda board=board: solve(board)) for board in boards)
    show("Solving a dealt Classic stage 5 board", ours * 1e3, "ms")
    show("  times the plain search's speed", plain / ours, "x", at_least=100)
    dealing = [
        seconds(lambda start=start: CLASSIC.deal(5, start)) for start in chance.sample(range(SEED_COUNT), 200)
    ]
    show("A Classic stage 5 deal, mean", mean(dealing) * 1e3, "ms")
    show("  in plain solves", mean(dealing) / plain, at_most=1)
    show("  worst of 200", max(dealing) * 1e3, "ms")

    for stage in REASONED.ladder:
        grade(stage.number, chance)
    for stage in GRADED.ladder:
        pauses(stage.number, chance)


def grade(number, chance):
    starts, deals = chance.sample(range(SEED_COUNT), 200), []
    dealing = [seconds(lambda start=start: deals.append(REASONED.deal(number, start))) for start in starts]
    plain = [seconds(lambda each=each: next(reference.shortest_wins(each.puzzle.board))) for each in deals]
    hints = [seconds(lambda each=each: hint(each.puzzle.board, each.par)) for each in deals]
    show(f"A grade {number} deal of rules 2, mean", mean(dealing) * 1e3, "ms")
    show("  in plain solves", mean(dealing) / mean(plain), at_most=1)
    show("  worst of 200", max(dealing) * 1e3, "ms")
    show("  its first hint, worst of 200", max(hints) * 1e3, "ms", at_most=33)


def pauses(number, chance):
    """The game draws a frame only where the search pauses."""
    deals, dealing, stretches = [], [], []
    for start in chance.sample(range(SEED_COUNT), 200):
        search, times = GRADED.search(number, start), [time.perf_counter()]
        try:
            while True:
                next(search)
                times.append(time.perf_counter())
        except StopIteration as stop:
            times.append(time.perf_counter())
            deals.append(stop.value)
        dealing.append(times[-1] - times[0])
        stretches += [later - earlier for earlier, later in pairwise(times)]
    hints = [seconds(lambda each=each: hint(each.puzzle.board, each.par)) for each in deals]
    show(f"A grade {number} deal of rules 3, mean", mean(dealing) * 1e3, "ms", at_most=100)
    show("  worst of 200", max(dealing) * 1e3, "ms")
    show("  longest stretch with no pause", max(stretches) * 1e3, "ms", at_most=10)
    show("  its first hint, worst of 200", max(hints) * 1e3, "ms", at_most=33)
