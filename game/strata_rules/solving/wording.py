"""Puts deductions into words and pictures. Every need that a card names is shown in its picture."""

from collections.abc import Iterator, Sequence

from strata_rules.grid import Bitboard, Cell, bitboard, cells_in, spread
from strata_rules.notation import CELL_NAMES, name_cells
from strata_rules.solving.cards import Card, Picture, folded
from strata_rules.solving.proofs import DeadEnd, opposite, refute
from strata_rules.solving.techniques import Deduction, Knowledge, Technique

_NUMBERS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOST_NAMES = 8
"""A longer list of columns would not fit on one card."""


def pointer(known: Knowledge, deduction: Deduction) -> Card:
    """A card that says where to look for a deduction, and gives little away."""
    focus = _focus(known, deduction)
    match deduction.technique:
        case Technique.CROSSING:
            text = "Look for where the way is narrow."
        case Technique.LAST_PULSE:
            text = f"One pulse is enough. Look at {_names(focus)}."
        case Technique.DIFFERENCE | Technique.TWINS:
            text = f"Compare {_names(focus)}."
        case Technique.BUDGET:
            text = f"Count what the link needs at {_names(focus)}."
        case Technique.COSTLY_ROUTE:
            text = f"Count what a link through {_names(deduction.avoided)} would cost."
        case Technique.WHAT_IF:
            text = f"What if {_supposition(deduction)}?"
        case _:
            text = f"Look at {_names(focus)}."
    return Card(text, Picture(focus))


def reasons(known: Knowledge, deduction: Deduction) -> list[Card]:
    return folded(_reasons(known, deduction))


def instruction(pulses: Sequence[Cell], overshot: Bitboard = 0) -> str:
    """Breaking a resonant column of the link looks like a mistake, so a move that does it says so."""
    text = f"Pulse {CELL_NAMES[pulses[0]]}{' twice' * (len(pulses) == 2)}."
    if overshot:
        text += f" That pushes {_names(overshot)} past 0, but the win brings {_them(overshot)} round."
    return text


def _reasons(known: Knowledge, deduction: Deduction) -> Iterator[Card]:
    technique, evidence, pulses, spared, link, avoided = deduction
    left, picture = known.board.pulses_left, _picture(known, deduction)
    match technique:
        case Technique.CROSSING:
            every = "Now every" if known.avoided else "Every"
            yield Card(f"{every} link must cross {_names(link)}.", picture, leads_in=True)
        case Technique.OUT_OF_REACH:
            columns = cells_in(avoided)
            for first in range(0, len(columns), _MOST_NAMES):
                some = bitboard(columns[first : first + _MOST_NAMES])
                stuck = f"No pulse can {_still(known, some)}reach {_names(some, 'or')}"
                yield Card(f"{stuck}, so the link avoids {_them(some)}.", picture, leads_in=True)
        case Technique.ONLY_REACH:
            pulser = "its own pulse" if spared == evidence else _names(spared)
            text = f"{_state(known, evidence)}, and only {pulser} can {_still(known, evidence)}reach it."
            if pulses:
                yield Card(text, picture)
            else:
                yield Card(f"{text} So do not pulse {_names(spared, 'or')}.", _sparing(picture, spared))
        case Technique.LAST_PULSE:
            text = f"Par allows one more pulse, and only {CELL_NAMES[pulses[0]]} completes the link."
            yield Card(text, Picture(picture.focus, shaded=bitboard(pulses), par_left=left))
        case Technique.LEAVE_ALONE:
            text = f"Par allows too few pulses to bring {_names(evidence)} round to 0 again."
            yield Card(f"{text} So no pulse may reach it.", _sparing(picture, spared)._replace(par_left=left))
        case Technique.DIFFERENCE:
            yield from _difference(known, deduction, picture)
        case Technique.TWINS:
            now = "From here on, the" if _still(known, picture.focus) else "The"
            text = f"{now} same pulses reach {_names(picture.focus)}, but their needs differ."
            yield Card(text, picture._replace(avoided=0))
            text = f"The link crosses {_names(evidence)}, so it avoids {_names(avoided)}."
            yield Card(f"They can never both be at 0. {text}", picture)
        case Technique.EVERY_PULSE | Technique.BUDGET:
            picture = _counting(picture, known, evidence)
            yield from _adding_up(known, evidence, picture)
            reached = _names(evidence, "or") if evidence.bit_count() > 1 else "it"
            yield Card(f"Par allows just {_more(left)}, so every pulse must reach {reached}.", picture)
        case Technique.COSTLY_ROUTE:
            picture = _counting(picture, known, evidence)
            trial = picture._replace(link=avoided, avoided=0)
            total = _adding_up(known, evidence, trial)
            *cards, last = Card(f"Try a link through {_names(avoided)}.", trial, leads_in=True), *total
            # The verdict crosses out the column that the trial rings, so the two cannot share a card.
            yield from [*cards, last._replace(leads_in=False)]
            yield Card(
                f"Par allows only {_more(left)}, so the link cannot afford {_names(avoided)}.", picture
            )
        case _:
            yield from _what_if(known, deduction)


def _focus(known: Knowledge, deduction: Deduction) -> Bitboard:
    if deduction.technique is Technique.LAST_PULSE:
        return bitboard(known.after(deduction).board.link) & ~known.board.resonant
    return deduction.evidence | deduction.link | deduction.avoided


def _picture(known: Knowledge, deduction: Deduction) -> Picture:
    focus = _focus(known, deduction)
    if deduction.technique is Technique.CROSSING:
        return Picture(focus, link=focus, avoided=known.avoided)
    return _about(known, focus)._replace(avoided=deduction.avoided)


def _about(known: Knowledge, cells: Bitboard) -> Picture:
    """A picture of the cells and their pulsers, with padlocks on those that earlier steps ruled out."""
    pulsers = spread(cells) & known.board.pulsable
    return Picture(cells, shaded=pulsers & known.open, spared=pulsers & ~known.open)


def _sparing(picture: Picture, cells: Bitboard) -> Picture:
    return picture._replace(spared=picture.spared | cells)


def _counting(picture: Picture, known: Knowledge, cells: Bitboard) -> Picture:
    terms = map(known.board.need, sorted(cells_in(cells), key=CELL_NAMES.__getitem__))
    return picture._replace(terms=tuple(terms), par_left=known.board.pulses_left)


def _adding_up(known: Knowledge, cells: Bitboard, picture: Picture) -> Iterator[Card]:
    if cells.bit_count() == 1:
        yield Card(f"{_state(known, cells)}.", picture, leads_in=True)
        return
    some = f"{'both' if cells.bit_count() == 2 else 'two of'} {_names(cells)}"
    yield Card(f"No single pulse {_still(known, cells)}reaches {some}.", picture, leads_in=True)
    yield Card(f"Together they need {_pulses(sum(picture.terms))}.", picture)


def _difference(known: Knowledge, deduction: Deduction, picture: Picture) -> Iterator[Card]:
    wider, narrower = sorted(cells_in(deduction.evidence), key=lambda cell: -known.pulsers(cell).bit_count())
    wide, narrow, extra = CELL_NAMES[wider], CELL_NAMES[narrower], _names(deduction.spared)
    picture = picture._replace(shaded=known.pulsers(narrower))
    shared = f"Every pulse that can {_still(known, 1 << narrower)}reach {narrow} also reaches {wide}."
    yield Card(f"{shared} Only pulsing {extra} moves {wide} without {narrow}.", picture)

    rest = len(deduction.pulses)
    if known.board.need(narrower):
        picture = picture._replace(becomes=((narrower, 0), (wider, rest)))
        outcome = f"turns {wide} into a {rest}" if rest else f"brings {wide} to 0 too"
        text = f"Bringing {narrow} to 0 {outcome}."
    else:
        text = f"Since {narrow} must end at 0, the shared pulses cannot change {wide}."
    if rest:
        yield Card(f"{text} So {extra} must give it {_pulses(rest)}.", picture)
    else:
        yield Card(
            f"{text} So do not pulse {_names(deduction.spared, 'or')}.", _sparing(picture, deduction.spared)
        )


def _what_if(known: Knowledge, conclusion: Deduction) -> Iterator[Card]:
    """The supposition is played out a card at a time, and each picture keeps the marks of those before."""
    refutation = refute(known, conclusion)
    assert refutation, "a conclusion is drawn only from a refutation"
    shown, now = Picture(avoided=known.avoided), known
    for deduction in (opposite(conclusion), *refutation.shortened()):
        before, now = _picture(now, deduction), now.after(deduction)
        is_start = deduction.technique is Technique.WHAT_IF
        is_narrow = deduction.technique is not Technique.EVERY_PULSE
        shown = shown._replace(
            focus=before.focus,
            shaded=0 if is_start or deduction.link else before.shaded,
            link=shown.link | deduction.link,
            avoided=shown.avoided | deduction.avoided,
            spared=shown.spared | (0 if is_start else before.spared) | deduction.spared * is_narrow,
            par_left=max(0, now.board.pulses_left),
            supposed=now.board,
            ghosts=shown.ghosts + deduction.pulses,
        )
        text = f"Suppose that {_supposition(conclusion)}." if is_start else f"Then {_consequence(deduction)}."
        yield Card(text, shown)
    yield _dead_end(now, refutation.dead_end, shown)

    _, cell, pulses, spared, link, avoided = conclusion
    name = _names(cell)
    if link or avoided:
        verdict = f"the link {'must cross' if link else 'avoids'} {name}"
    else:
        verdict = f"{name} must take a pulse" if pulses else f"do not pulse {name}"
    yield Card(f"So {verdict}.", Picture(cell, link=link, avoided=avoided, spared=spared))


def _supposition(conclusion: Deduction) -> str:
    name = _names(conclusion.evidence)
    if conclusion.link or conclusion.avoided:
        return f"the link {'avoided' if conclusion.link else 'crossed'} {name}"
    return f"you left {name} alone" if conclusion.pulses else f"you pulsed {name}"


def _consequence(deduction: Deduction) -> str:
    technique, evidence, pulses, spared, link, avoided = deduction
    if pulses:
        return f"{_names(spared)} would take {_pulses(len(pulses))}, to bring {_names(evidence)} to 0"
    if link:
        return f"the link would have to cross {_names(link)}"
    if avoided:
        return f"no pulse could reach {_names(avoided, 'or')}, so the link would avoid {_them(avoided)}"
    if technique is Technique.EVERY_PULSE:
        return f"every remaining pulse would have to reach {_names(evidence)}"
    return f"you would have to leave {_names(spared)} alone, to keep {_names(evidence)} at 0"


def _dead_end(known: Knowledge, dead_end: DeadEnd, shown: Picture) -> Card:
    kind, cells = dead_end
    picture, names = shown._replace(focus=cells, shaded=0, is_dead_end=True), _names(cells, "or")
    if kind == "spent" and known.board.pulses_left:
        return Card("But that is more than par allows.", picture)
    if kind == "spent":
        dark = known.board.goals & ~known.board.charged
        text = f"But then par would be spent before the charge reached {_names(dark, 'or')}."
        return Card(text, picture._replace(focus=dark))
    if kind == "cut off":
        return Card(f"But then the charge would have no way to {names}.", picture)
    about = _about(known, cells)
    picture = _sparing(picture, about.spared)
    if kind == "unreached":
        return Card(f"But then no pulse would be left that could bring {names} to 0.", picture)
    picture = _counting(picture, known, cells)._replace(shaded=about.shaded)
    cost, left = _pulses(sum(picture.terms)), known.board.pulses_left
    in_all = " in all" * (cells.bit_count() > 1)
    allowed = f"only {_NUMBERS[left]}" if left else "none"
    return Card(f"But then {_names(cells)} would need {cost}{in_all}, and par allows {allowed}.", picture)


def _state(known: Knowledge, cell: Bitboard) -> str:
    subject = "The beacon" if cell & known.board.beacons else "Tile"
    need = known.board.need(cell.bit_length() - 1)
    return f"{subject} {_names(cell)} {f'needs {_pulses(need)}' if need else 'is at 0'}"


def _still(known: Knowledge, cells: Bitboard) -> str:
    """The word "still", if earlier steps have ruled out a column that could have reached the cells."""
    return "still " if spread(cells) & known.board.pulsable & ~known.open else ""


def _pulses(count: int) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} pulse{'' if count == 1 else 's'}"


def _more(count: int) -> str:
    return _pulses(count).replace(" ", " more ")


def _them(cells: Bitboard) -> str:
    return "them" if cells.bit_count() > 1 else "it"


def _names(cells: Bitboard, conjunction: str = "and") -> str:
    *earlier, last = sorted(name_cells(cells_in(cells))) or [""]
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last
