"""Time as the store holds it: whole milliseconds and whole UTC days since 1970, alike in both databases."""

from datetime import UTC, date, datetime, timedelta

MS_PER_DAY = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now() -> datetime:
    return datetime.now(UTC)


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def from_ms(milliseconds: int) -> datetime:
    return _EPOCH + milliseconds * _MILLISECOND


def to_day(day: date) -> int:
    return (day - _EPOCH.date()).days


def from_day(days: int) -> date:
    return _EPOCH.date() + timedelta(days)
