"""Whether par is exact, and ten years of dailies are sound, varied, fair and too hard for the bots."""

import random
from collections import Counter
from datetime import timedelta
from itertools import islice
from statistics import mean

from benchmarks.scoreboard import seconds, show
from strata_rules import campaign
from strata_rules.rulesets import CLASSIC, GRADED, REASONED
from strata_rules.solving import bots
from strata_rules.solving.exact import solve
from strata_rules.solving.reasoning import explain
from tests import reference

TEN_YEARS = 3653
MOST_AT_PAR = (None, 25, 10, 10, 10, 10, 25)
"""From Monday on, the percentage of the boards on which a bot may make par."""
FRESH_LUCK = 1000
"""The filter lets each bot play with the lowest seeds, so the measurement starts above those."""


def run():
    solver()
    check("Campaign", [campaign.deal_of(board.number) for board in campaign.BOARDS])
    boards = {each.puzzle.board for index in range(7) for each in weekday(index)}
    show("Different boards in ten years", len(boards), at_least=TEN_YEARS)
    before()
    classic()


def solver():
    chance = random.Random(2)
    boards = [reference.seeded_position(chance) for _ in range(1000)]
    agreed = sum(map(reference.solver_agrees, boards))
    lost = f"({sum(solve(board) is None for board in boards)} cannot be won)"
    show("Positions on which the solver and the oracle agree", agreed, at_least=len(boards), note=lost)


def weekday(index):
    """Endless deals from the same stages, so these figures are those of its grades too."""
    days, deals = [GRADED.first_daily + timedelta(day) for day in range(index, TEN_YEARS, 7)], []
    times = [seconds(lambda day=day: deals.append(GRADED.daily(day))) for day in days]
    check(GRADED.themes[index].name, deals)
    show("  a deal, mean", 1e3 * mean(times), "ms", at_most=100, note=f"(slowest {1e3 * max(times):.0f})")
    shapes = Counter(tuple(sorted(Counter(each.solution.moves).values())) for each in deals)
    show("  its commonest shape of win", 100 * max(shapes.values()) / len(deals), "%", at_most=40)
    proofs = [explain(each.puzzle.board, each.par) for each in deals]
    show("  steps in its longest proof", max(map(len, proofs)), at_most=10)
    supposed = (
        sum(card.text.startswith("Then") for card in step.reasons) for each in proofs for step in each
    )
    show("  steps in its longest supposition", max(supposed), at_most=2)
    for name in bots.BOTS:
        show(f"  {name} makes par", par_rate(name, deals), "%", at_most=MOST_AT_PAR[index])
    return deals


def before():
    deals = [REASONED.daily(GRADED.first_daily + timedelta(day)) for day in range(700)]
    for name in bots.BOTS:
        show(f"On 700 dailies of rules 2, {name} makes par", par_rate(name, deals), "%")


def classic():
    for stage in CLASSIC.ladder:
        deals = list(islice(CLASSIC.deals(stage.number, 1), 200))
        reached = 100 * mean(each.par >= stage.least_par for each in deals)
        show(f"Classic stage {stage.number}: deals that reach its least par", reached, "%", at_least=99.9)
        games = enumerate([each.puzzle.board for each in deals] * 3)
        wins = mean(bots.play(bots.greedy_with_doubles, board, luck)[1].won for luck, board in games)
        show("  doubles wins", 100 * wins, "%")


def check(name, deals):
    def is_sound(dealt):
        steps = explain(dealt.puzzle.board, dealt.par) or ()
        reasoned = tuple(sorted(cell for step in steps for cell in step.pulses))
        return list(reference.shortest_wins(dealt.puzzle.board)) == [reasoned] == [dealt.solution.moves]

    sound = sum(map(is_sound, deals))
    show(f"{name}: reasoning and the plain search find one win", sound, at_least=len(deals))


def par_rate(name, deals):
    """Each board is played three times, because a bot chooses at random among equal moves."""
    games = enumerate(deals * 3, FRESH_LUCK)
    return 100 * mean(
        bots.finds(bots.BOTS[name], each.puzzle.board, each.solution.moves, luck) for luck, each in games
    )
