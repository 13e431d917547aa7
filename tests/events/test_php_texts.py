"""Whether a Python type suits a PHP class that travels as text, judged by what Symfony writes back."""

import pytest

from strata_events.schemas.php.texts import ALL_SAMPLES, mismatch


def judge(text_format, echo, has_php_class=False):
    return mismatch({"format": text_format}, {each: echo(each) for each in ALL_SAMPLES}, has_php_class)


@pytest.mark.parametrize("text_format", ["date-time", "date", "duration", "uuid", "decimal"])
def test_a_class_that_returns_what_it_was_given_suits_and_one_that_reads_nothing_does_not(text_format):
    assert judge(text_format, lambda sent: sent) is None
    assert judge(text_format, lambda sent: None).startswith("Symfony cannot read")


@pytest.mark.parametrize(
    ("text_format", "echo", "verdict"),
    [
        ("date-time", lambda sent: sent[:19] + "Z", "keeps its offset."),
        ("date-time", lambda sent: sent[:19], "keeps its offset."),
        ("date", lambda sent: sent + "T00:00:00Z", "'Y-m-d'])]."),
        ("duration", lambda sent: sent.lstrip("-"), "as P400DT1H2M3S."),
        ("uuid", lambda sent: sent if sent[14:15] == "4" else None, "as one."),
        ("uuid", lambda sent: sent if sent[14:15] == "7" else None, "as one."),
        ("decimal", lambda sent: sent[:18] + "000", "as -12345678901234567000."),
    ],
    ids=["another zone", "no zone", "a time", "no sign", "only UUID 4", "only UUID 7", "a float's digits"],
)
def test_a_class_that_would_change_or_refuse_some_values_does_not_suit(text_format, echo, verdict):
    assert judge(text_format, echo).endswith(verdict)


def test_a_time_may_lose_its_fraction_of_a_second():
    assert judge("date-time", lambda sent: sent.replace(".678901", "")) is None


def test_a_php_class_excuses_only_the_fraction_of_a_duration():
    assert judge("duration", lambda sent: None if "." in sent else sent, has_php_class=True) is None
    assert judge("duration", lambda sent: None, has_php_class=True).startswith("Symfony cannot read -P")
