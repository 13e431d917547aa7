"""Finding sessions, players and dead letters by what an operator has been told.

An id, or its start, is found in its index. The end of an id, or a part of a nickname, takes a pass over an
index, which is far smaller than the table. Indexes for those would slow every event, for a rare search.
"""

import json
import re
import sys
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    LargeBinary,
    Row,
    Select,
    TextClause,
    false,
    func,
    literal,
    or_,
    select,
    text,
    union,
)

from strata_rules import nicknames
from strata_stats.store.engine.dialects import among
from strata_stats.store.queries import letter_lists, lookups
from strata_stats.store.queries.letter_lists import Letter
from strata_stats.store.queries.lookups import Page, Window
from strata_stats.store.rows import Session
from strata_stats.store.tables import NAME_ALONE, OWN_CORRELATION, dead_letters, sessions

_column = sessions.c
_letter = dead_letters.c

_Indexed: TypeAlias = tuple[ColumnElement[Any], ColumnElement[bool] | TextClause]
"""A kind of id, with the condition of its index."""

_IDS: Sequence[_Indexed] = (
    (_column.message_id, _column.message_id.is_not(None)),
    (_column.session_id, _column.session_id.is_not(None)),
    (_column.correlation_id, text(OWN_CORRELATION)),
    (_column.causation_id, _column.causation_id.is_not(None)),
)

_NAME_ALONE = text(NAME_ALONE)


class Named(NamedTuple):
    player_name: str
    game_id: str
    player_id: str


def spellings(any_id: str) -> set[str]:
    return {any_id, any_id.lower(), any_id.upper()}


def first_with_id(connection: Connection, ids: Collection[str]) -> Session | None:
    """By message, session, correlation or causation id, in that order."""
    for column, is_indexed in _IDS:
        query = select(_column.id).where(is_indexed, column.in_(ids)).limit(1)
        if found := lookups.sessions_in(connection, query, Window(0, 1)):
            return found[0]
    return None


def sessions_with(
    connection: Connection, ids: Collection[str], names: Collection[str], window: Window
) -> Page[Session]:
    """Those that have one of the ids, and those with no player that have one of the nicknames."""
    ways = [select(_column.id).where(is_indexed, column.in_(ids)) for column, is_indexed in _IDS]
    if names:
        ways.append(select(_column.id).where(_NAME_ALONE, among(connection, _column.player_name, names)))
    found = union(*ways).subquery().c.id
    return lookups.page_of(connection, select(found).order_by(found.desc()), window)


def whole_ids(connection: Connection, part: str, limit: int) -> set[str]:
    """The sessions' ids that start so, or else that end so."""
    return _completions(connection, _IDS, part, limit)


def players_with_id(connection: Connection, ids: Collection[str]) -> list[tuple[str, str]]:
    """The game and the id of each."""
    query = select(_column.player_id, _column.game_id).distinct().where(_column.player_id.in_(ids))
    return sorted((game_id, player_id) for player_id, game_id in connection.execute(query))


def whole_player_ids(connection: Connection, part: str, limit: int) -> set[str]:
    return _completions(connection, [(_column.player_id, _column.player_id.is_not(None))], part, limit)


def players_named(connection: Connection, part: str) -> list[Named]:
    """A player comes once for each such nickname that they have used."""
    query = select(*_column[Named._fields]).where(_column.player_id.is_not(None))
    return list(map(Named._make, _named(connection, query, part)))


def names_with_no_player(connection: Connection, part: str) -> list[str]:
    return [name for (name,) in _named(connection, select(_column.player_name).where(_NAME_ALONE), part)]


def letters_with(
    connection: Connection,
    window: Window,
    *,
    number: int | None = None,
    header: str | None = None,
    endings: Collection[str] = (),
) -> Page[Letter]:
    """Those with this number, with this text in a header, or whose body has a string that ends so."""
    ways = [_body_holds(connection, json.dumps(ending)[1:].encode()) for ending in endings]
    if header:
        ways.append(_contains(connection, _letter.envelope, header))
    if number:
        ways.append(_letter.id == number)
    return letter_lists.latest(connection, window, or_(false(), *ways))


def _completions(connection: Connection, kinds: Sequence[_Indexed], part: str, limit: int) -> set[str]:
    def matching(kind: _Indexed, test: ColumnElement[bool]) -> set[str]:
        column, is_indexed = kind
        return set(connection.scalars(select(column).distinct().where(is_indexed, test).limit(limit)))

    found = set()
    for kind, start in product(kinds, spellings(part)):
        found |= matching(kind, (kind[0] >= start) & (kind[0] < start + chr(sys.maxunicode)))
    for kind in kinds:  # An ending takes a pass over the index, so the first kind that has it will do.
        found = found or matching(kind, _ends_with(connection, kind[0], part))
    return found


def _ends_with(connection: Connection, column: ColumnElement[Any], part: str) -> ColumnElement[bool]:
    if connection.dialect.name == "sqlite":
        return func.substr(column, -len(part)).collate("NOCASE") == part
    # Folding every id is slow, so most are first ruled out by their last character.
    could_match = or_(*(column.like(f"%{_escaped(last)}", "/") for last in sorted(spellings(part[-1:]))))
    is_equal = func.lower(func.right(column, len(part))) == func.lower(literal(part).collate("C"))
    return could_match & is_equal


def _named(connection: Connection, query: Select[Any], part: str) -> list[Row[Any]]:
    """The rows whose nickname, which is their first column, holds the part once both are folded.

    The databases can fold only ASCII, so they pass every other name on to be checked here.
    """
    if not (wanted := nicknames.folded(part)):
        return []
    name = _column.player_name
    # Cleaning can take characters out of a name, so the pattern allows others between the wanted ones.
    pattern = f"%{'%'.join(map(_escaped, wanted))}%"
    if connection.dialect.name == "sqlite":
        could_match = name.like(pattern, "/") | (func.length(name) != func.length(name.cast(LargeBinary)))
    else:
        is_like = func.lower(name.collate("C")).like(pattern, "/")
        could_match = is_like | (func.length(name) != func.octet_length(name))
    rows = connection.execute(query.distinct().where(could_match))
    return [row for row in rows if wanted in nicknames.folded(row[0])]


def _contains(connection: Connection, column: ColumnElement[Any], part: str) -> ColumnElement[bool]:
    """The databases ignore the case of ASCII alone, so any letter may stand for one that is not ASCII."""
    pattern = re.sub(r"[^\x00-\x7f]", "_", _escaped(part))
    like = column.like if connection.dialect.name == "sqlite" else column.ilike
    return like(f"%{pattern}%", escape="/")


def _escaped(part: str) -> str:
    return re.sub(r"[%_/]", r"/\g<0>", part)


def _body_holds(connection: Connection, part: bytes) -> ColumnElement[bool]:
    position = func.instr if connection.dialect.name == "sqlite" else func.pg_catalog.position
    return position(_letter.body, part) > 0
