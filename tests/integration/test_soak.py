from benchmarks.soak import VICTIMS, soak


def test_a_short_soak_loses_and_doubles_nothing(broker, postgresql, tmp_path):
    assert soak(broker, postgresql, tmp_path, 4000, VICTIMS)[:3] == (0, 0, 0)


def test_the_soak_catches_a_consumer_that_acks_before_it_commits(broker, postgresql, tmp_path):
    assert soak(broker, postgresql, tmp_path, 1200, ["consumer"] * 6, ack_first=True).lost > 0
