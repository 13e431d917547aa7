"""Whose fault a database's error is, before a handler is called, inside it, and at the commit."""

import sqlite3

import pytest
import sqlalchemy as sa
from psycopg import errors

from strata_events import StorageError
from strata_events.errors import ConflictError, DiskError, HandlerError
from strata_events.storage import faults

VERDICTS = {ConflictError: "conflict", StorageError: "database", DiskError: "disk", HandlerError: "handler"}


def in_sqlite(name):
    error = sqlite3.OperationalError(name)
    error.sqlite_errorname = name
    return error


def in_psycopg2(code):
    error = Exception(code)
    error.pgcode = code
    return error


@pytest.mark.parametrize(
    ("error", "before", "inside", "at_the_commit"),
    [
        (errors.SerializationFailure(), "conflict", "conflict", "conflict"),
        (errors.DeadlockDetected(), "conflict", "conflict", "conflict"),
        (errors.LockNotAvailable(), "conflict", "conflict", "conflict"),
        (in_psycopg2("40001"), "conflict", "conflict", "conflict"),
        (in_sqlite("SQLITE_BUSY_SNAPSHOT"), "conflict", "conflict", "conflict"),
        (errors.QueryCanceled(), "conflict", "message", "message"),
        (errors.DiskFull(), "disk", "disk", "disk"),
        (errors.IoError(), "disk", "disk", "disk"),
        (in_sqlite("SQLITE_FULL"), "disk", "disk", "disk"),
        (in_sqlite("SQLITE_IOERR_WRITE"), "disk", "disk", "disk"),
        (errors.ConnectionFailure(), "database", "message", "database"),
        (errors.ReadOnlySqlTransaction(), "database", "message", "database"),
        (errors.OutOfMemory(), "database", "message", "database"),
        (errors.AdminShutdown(), "database", "message", "database"),
        (errors.UndefinedFile(), "database", "message", "database"),
        (in_sqlite("SQLITE_BUSY"), "database", "message", "database"),
        (in_sqlite("SQLITE_READONLY_DBMOVED"), "database", "message", "database"),
        (in_sqlite("SQLITE_CANTOPEN"), "database", "message", "database"),
        (errors.IdleInTransactionSessionTimeout(), "database", "handler", "handler"),
        (errors.TransactionTimeout(), "database", "handler", "handler"),
        (errors.ForeignKeyViolation(), "database", "message", "message"),
        (OSError(), "database", "message", "message"),
        (errors.CharacterNotInRepertoire(), "message", "message", "message"),
        (errors.ProgramLimitExceeded(), "message", "message", "message"),
        (in_sqlite("SQLITE_TOOBIG"), "message", "message", "message"),
    ],
    ids=lambda each: str(each) or type(each).__name__,
)
def test_an_error_is_judged_by_its_code_and_its_moment(error, before, inside, at_the_commit):
    judged = [judge(error) for judge in (faults.before_handler, faults.in_handler, faults.after_handler)]
    verdicts = ["message" if each is error else VERDICTS[type(each)] for each in judged]
    assert verdicts == [before, inside, at_the_commit]


def test_an_error_that_is_its_own_cause_is_judged_all_the_same():
    error = LookupError()
    error.__cause__ = error
    assert faults.in_handler(error) is error


def test_a_verdict_quotes_the_driver_once_and_leaves_out_the_statement_and_its_values():
    cause = errors.DiskFull("No space left\nDETAIL: card 4242")
    verdict = faults.unusable(sa.exc.OperationalError("INSERT INTO cards", {"card": 4242}, cause))
    assert str(verdict) == str(faults.unusable(verdict)) == "The inbox cannot be used (No space left)."
