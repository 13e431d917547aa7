"""What the log says of a message that has failed."""

import pytest

from strata_events import Envelope, Observer, UnrecoverableError
from strata_events.receiving.history import History


@pytest.mark.parametrize(
    ("history", "retry_in", "level", "fate", "attempt"),
    [
        (History(2, retry_at=9), 4, "WARNING", "will be retried in 4 s", 2),
        (History(2, retry_at=9, held_since=8), 1, "WARNING", "steps aside, and comes back in 1 s", 3),
        (History(2), None, "ERROR", "is in the failure queue", 2),
    ],
    ids=["retried", "held", "failed"],
)
def test_the_log_gives_a_messages_fate_and_which_attempt_it_was(
    caplog, history, retry_in, level, fate, attempt
):
    Observer().failed(Envelope(b"", {"message_id": "7", **history.headers()}), KeyError("k"), retry_in)
    [record] = caplog.records
    assert (record.levelname, record.attempt) == (level, attempt)
    assert record.getMessage() == f"Message '7' {fate}: KeyError('k')"


@pytest.mark.parametrize(
    ("error", "cause", "has_traceback"),
    [(KeyError(), "KeyError()", True), (UnrecoverableError("No."), "No.", False)],
)
def test_only_an_error_that_does_not_explain_itself_is_logged_with_its_traceback(
    caplog, error, cause, has_traceback
):
    Observer().failed(Envelope(b"", {}), error, None)
    [record] = caplog.records
    assert record.getMessage() == f"A message with no id is in the failure queue: {cause}"
    assert bool(record.exc_info) is has_traceback
