"""Events to measure with, and a queue to put them on."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path

from strata_events import Dsn, Envelope, Sender, Worker
from strata_events.contract import SessionCompleted
from strata_events.ids import uuid7
from strata_rules import campaign
from strata_rules.notation import name_cells
from strata_rules.pulse import pulse
from strata_rules.rulesets import CLASSIC, GRADED, SEED_COUNT, read_code
from strata_rules.solving import bots
from tests.support.messages import envelope


def six_fields(count):
    ids = (uuid7() for _ in range(count))
    return [envelope(each, seed=seed, headers={"correlation_id": each}) for seed, each in enumerate(ids)]


def result_of(dealt, seed):
    moves, end = bots.play(bots.greedy_with_doubles, dealt.puzzle.board, seed)
    board = {"stage": dealt.puzzle.stage.number, "seed": dealt.puzzle.seed, "par": dealt.par}
    return board | {
        "outcome": "won" if end.won else "failed",
        "turns": len(moves),
        "moves": name_cells(moves),
    }


@cache
def results():
    return [result_of(dealt, 0) for stage in range(1, 6) for dealt in islice(CLASSIC.deals(stage, 5), 40)]


@cache
def campaign_puzzles():
    return [(board.number, read_code(board.code)) for board in campaign.BOARDS]


def todays_result(chance):
    """One in three is from the campaign. The rest are on boards that nobody else plays, as in endless."""
    if chance.random() < 1 / 3:
        number, puzzle = chance.choice(campaign_puzzles())
        place = {"campaignBoard": number}
    else:
        puzzle = GRADED.build(grade := chance.randint(1, 5), chance.randrange(SEED_COUNT))
        place = {"grade": grade}
    moves, board = [], puzzle.board
    for cell in puzzle.witness:
        if not board.finished:
            board = pulse(board, cell)
            moves.append(cell)
    played = {"outcome": board.outcome, "turns": len(moves), "moves": name_cells(moves)}
    return {"rulesVersion": puzzle.rules, "stage": puzzle.stage.number, "seed": puzzle.seed} | place | played


def full_event(chance, player, moment, result=None, **fields):
    """As the game sends one."""
    session, stamp = uuid7(), moment.isoformat(timespec="seconds")
    fields = {
        "gameId": "strata-relay",
        "rulesVersion": 1,
        "appVersion": "1.0.0",
        "mode": "stage",
        "attempt": 1,
        "sessionId": session,
        "playerId": f"{player * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}",
        "playerName": f"Bot {player}",
        "startedAt": stamp,
        "completedAt": stamp,
        "durationMs": chance.randrange(5000, 300_000),
        "undos": chance.randrange(4),
        "hints": int(chance.random() < 0.1),
        **(result or chance.choice(results())),
        **fields,
    }
    return envelope(uuid7(), headers={"correlation_id": session, "causation_id": uuid7()}, **fields)


@contextmanager
def queued(broker, envelopes):
    """The DSN of a fresh statistics queue that holds them."""
    dsn = broker.dsn()
    worker = Worker(dsn, "statistics", binding_keys=[SessionCompleted.type_name])
    worker.batch_handler(_ignore)
    worker.declare()
    with Sender(dsn) as sender:
        for start in range(0, len(envelopes), 1000):
            assert not any(refusal for _, refusal in sender.send(envelopes[start : start + 1000]))
    yield dsn
    with broker.connect() as connection:
        connection.channel().queue_delete(queue_of(dsn))


def _ignore(batch: list[Envelope]) -> None:
    """A worker declares its queue only once it has a handler."""


def queue_of(dsn):
    return f"{Dsn.parse(dsn).exchange}.statistics"


def waiting_in(broker, dsn):
    with broker.connect() as connection:
        return connection.channel().queue_declare(queue_of(dsn), passive=True).message_count


def our_rate(broker, envelopes, store_url, **env):
    """Messages a second through the real command, from its first log line to its last."""
    with queued(broker, envelopes) as dsn:
        env = os.environ | env | {"EVENT_TRANSPORT_DSN": dsn, "STRATA_DATABASE_URL": store_url}
        argv = [Path(sys.executable).with_name("strata-stats"), "consume", "--until-empty"]
        log = [
            json.loads(line)
            for line in subprocess.run(argv, env=env, capture_output=True, check=True).stderr.splitlines()
        ]
    assert sum(len(line.get("messages", ())) for line in log) == len(envelopes)
    first, last = (datetime.fromisoformat(log[end]["timestamp"]) for end in (0, -1))
    return len(envelopes) / (last - first).total_seconds()
