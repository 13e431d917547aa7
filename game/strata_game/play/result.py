"""A session's result in words. It never says where a pulse fell, or in which order."""

from enum import StrEnum

from strata_game.play.phases import Phase
from strata_game.play.session import Session


class Mark(StrEnum):
    """One symbol of the shared trail."""

    CLEAN = "🟩"
    REDONE = "🟦"
    HELPED = "🟪"
    EXTRA = "🟨"
    UNLINKED = "⬛"
    LINK = "⚡"


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def minutes_and_seconds(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes}:{seconds:02}"


def score_line(session: Session) -> str:
    outcome = {Phase.WON: "Linked in", Phase.FAILED: "No link in"}.get(session.phase, "Left after")
    helped = ", with help" if session.helped else ""
    return f"{outcome} {pluralize(len(session.moves), 'pulse')} (par {session.setup.par}){helped}"


def effort_line(session: Session) -> str:
    """Such as `First try, no undos` or `Try 3, 2 undos, with help`."""
    attempt = "First try" if session.attempt == 1 else f"Try {session.attempt:,}"
    undos = pluralize(session.undos, "undo") if session.undos else "no undos"
    return f"{attempt}, {undos}{', with help' if session.helped else ''}"


def is_clean(session: Session) -> bool:
    """Whether it was played straight through, at the first try and with no help."""
    return session.attempt == 1 and not session.undos and not session.helped


def trail(session: Session) -> list[Mark]:
    """A mark for each pulse, and one for the link. It depends on counts, and never on the moves.

    Each undo turns one pulse of par from clean to redone. A later try turns them all, and so does help.
    """
    pulses, par = len(session.moves), session.setup.par
    if session.phase is not Phase.WON:
        return [Mark.UNLINKED] * pulses
    redone = par if session.attempt > 1 else min(par, session.undos)
    to_par = [Mark.HELPED] * par if session.helped else [Mark.REDONE] * redone + [Mark.CLEAN] * (par - redone)
    return [*to_par, *[Mark.EXTRA] * (pulses - par), Mark.LINK]


def headline(session: Session) -> str:
    """Such as `Strata Relay, Daily #4: 3/3 stars in 1:23`."""
    time = minutes_and_seconds(session.active_ms)
    return f"Strata Relay, {session.setup.series}: {session.stars}/3 stars in {time}"


def where_to_play(session: Session, game_url: str | None) -> str:
    """A link to the board, or its code if the browser game's address is not known."""
    return session.setup.link(game_url) if game_url else f"Board {session.setup.code}"


def share_text(session: Session, game_url: str | None = None) -> str:
    """The three lines to pass on."""
    marks = f"{''.join(trail(session))} {effort_line(session)}".strip()
    return f"{headline(session)}\n{marks}\n{where_to_play(session, game_url)}"
