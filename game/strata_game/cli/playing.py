"""Commands that play a board, or play one back."""

import json
import os
import re
from datetime import date

import click

from strata_game import bootstrap
from strata_game.cli.console import DATE, draw, json_option, key_for, open_game, tell
from strata_game.cli.events import send_waiting
from strata_game.game import Game
from strata_game.play.result import minutes_and_seconds, score_line
from strata_game.play.session import Session
from strata_game.play.setups import Setup
from strata_rules.codes import CODE_LENGTH
from strata_rules.notation import name_cells, read_moves
from strata_rules.rulesets import CLASSIC


def open_window(game: Game, first: Setup | Session | None = None) -> None:
    # Unless this is set first, importing pygame prints a banner on standard output.
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    from strata_game.platform.desktop import window

    window.open_window(game, first)


@click.command()
@click.argument("code", nargs=-1)
@click.option(
    "--daily", is_flag=False, flag_value="today", metavar="[YYYY-MM-DD]", help="Today's daily, or a past one."
)
@click.option(
    "--campaign",
    is_flag=False,
    flag_value="next",
    metavar="[N]",
    help="Your next campaign board, or board N.",
)
@click.option("--grade", type=int, help="Deal a board of this grade, 1 to 5.")
@click.option("--stage", type=int, help="Deal a Classic board of this stage, 1 to 5.")
@click.option("--seed", type=int, help="With --stage, build exactly this seed.")
@click.option("--moves", help='Play these pulses, such as "b2 b2", and close the session, with no window.')
@json_option
def play(
    code: tuple[str, ...],
    daily: str | None,
    campaign: str | None,
    grade: int | None,
    stage: int | None,
    seed: int | None,
    moves: str | None,
    as_json: bool,
) -> None:
    """Open a board.

    Name it by its CODE or a shared link, or with one of the options.
    """
    if sum(choice is not None for choice in (code or None, daily, campaign, grade, stage)) > 1:
        raise click.ClickException(
            "That names more than one board: give a code, or one of --daily, --campaign, --grade and --stage."
        )
    if seed is not None and stage is None:
        raise click.ClickException("A seed gives a different board on each stage: add --stage, from 1 to 5.")

    game = open_game(bootstrap.open_for_window if moves is None else bootstrap.open_for_command)
    setup = None
    if code:
        setup = _typed(" ".join(code))
    elif daily is not None:
        setup = Setup.for_day(day_named(daily, game.today))
    elif campaign is not None:
        setup = _campaign_board(campaign, game)
    elif grade is not None:
        setup = Setup.for_grade(grade)
    elif stage is not None:
        setup = Setup.for_stage(stage) if seed is None else Setup.as_typed(CLASSIC.build(stage, seed))

    if moves is None:
        open_window(game, setup)
    elif setup is None:
        raise click.ClickException("--moves needs a board: give a code, --daily, or --campaign.")
    else:
        _play_through(game, setup, moves, as_json)


@click.command()
@click.argument("session_id", default="")
@click.option("--window", is_flag=True, help="Watch it in the window.")
@json_option
def replay(session_id: str, window: bool, as_json: bool) -> None:
    """Replay a past game.

    It is the latest one, unless you give the end of another's id. A replay records nothing.
    """
    game = open_game(bootstrap.open_for_window if window else bootstrap.open_for_command)
    session = game.find_session(session_id)
    if session is None:
        raise click.ClickException(
            "There is no such finished session: `strata-relay stats` lists the latest."
        )
    if window:
        open_window(game, session)
        return
    steps, start = game.replay_steps(session), session.boards[0]
    if as_json:
        click.echo(json.dumps(session_json(session) | {"log": [action.text for _, action, _ in steps]}))
        return
    click.echo(f"{key_for(start)}\n\n{draw(start)}\n")
    for before, action, after in steps:
        click.echo(f"{minutes_and_seconds(action.active_ms)} {action.text}")
        if after.board != before.board:
            click.echo(f"{draw(after.board)}\n")
    click.echo(game.share_text(session))


def session_json(session: Session) -> dict[str, object]:
    setup = session.setup
    return {
        "sessionId": session.id,
        "code": setup.code,
        "rules": setup.puzzle.rules,
        "mode": setup.mode,
        "grade": setup.grade,
        "campaignBoard": setup.campaign_board,
        "startedAt": session.started_at.isoformat(),
        "outcome": session.phase,
        "moves": name_cells(session.moves),
        "par": setup.par,
        "stars": session.stars,
        "attempt": session.attempt,
        "helped": session.helped,
        "durationMs": session.active_ms,
    }


def day_named(text: str, today: date) -> date:
    return today if text.strip().lower() == "today" else DATE.convert(text.strip(), None, None).date()


def _typed(code: str) -> Setup:
    if code.lower() in ("daily", "campaign"):
        raise click.ClickException(f"That is not a code: did you mean --{code.lower()}?")
    if len(code) == 1 and code.isdigit():
        raise click.ClickException(f"That is not a code: did you mean --stage {code}, or --grade {code}?")
    if re.search(r" [a-e][1-5]$", code) and sum(map(str.isalnum, code)) > CODE_LENGTH:
        raise click.ClickException(
            'The moves have run into the code: put them in quotes, as in --moves "b2 b2".'
        )
    return Setup.from_text(code)


def _campaign_board(number: str, game: Game) -> Setup:
    if number.strip().lower() != "next":
        return Setup.for_campaign(click.INT(number))
    if (upcoming := game.record().progress.next_board) is None:
        raise click.ClickException("You have won the whole campaign: name a board, or play on with --grade.")
    return Setup.for_campaign(upcoming)


def _play_through(game: Game, setup: Setup, moves: str, as_json: bool) -> None:
    session = game.play_through(setup, read_moves(moves))
    click.echo(json.dumps(session_json(session)) if as_json else f"{session.phase}: {score_line(session)}")
    if not session.touched:
        tell("No pulse was made, so nothing was recorded.")
        return
    if not game.sharing.is_on:
        return
    refused_before = game.saves.outbox.counts()["refused"]
    delivery = send_waiting(game.sharing)
    if game.saves.outbox.counts()["refused"] > refused_before:
        tell("An event was refused for good: `strata-relay events` gives the reason.")
    elif delivery and delivery.problem:
        tell(f"The event is saved, and waits in the outbox. {delivery.problem}")


COMMANDS = (play, replay)
