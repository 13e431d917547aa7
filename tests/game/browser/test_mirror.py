"""The browser's copy of the save, under writes that fail or overlap."""

from collections import deque

from hypothesis import given
from hypothesis import strategies as st

from strata_game.platform.browser.mirror import BLOCK, Mirror

CONTENTS = st.lists(st.sampled_from([b"a", b"b", b"c"]), min_size=1, max_size=9).map(
    lambda letters: b"".join(letter * (BLOCK // 2) for letter in letters)
)


def stored_after(stored, call):
    _, length, blocks = call
    return {at: block for at, block in stored.items() if at < length} | dict(blocks)


@given(st.lists(CONTENTS | st.sampled_from(["", "full"]), max_size=30))
def test_each_write_that_succeeds_leaves_a_whole_version_of_the_file(tmp_path_factory, steps):
    path = tmp_path_factory.getbasetemp() / "mirrored"
    calls, stored = deque(), {}
    mirror = Mirror(lambda call: calls.append((call, path.read_bytes())), path, b"")
    for step in steps:
        if isinstance(step, bytes):
            path.write_bytes(step)
            mirror.write()
        elif calls:
            call, version = calls.popleft()
            if not step:
                stored = stored_after(stored, call)
                assert b"".join(stored[at] for at in sorted(stored)) == version
            mirror.settle(step)


def test_a_change_writes_only_its_own_block(tmp_path):
    calls, content = [], bytearray(100 * BLOCK)
    mirror = Mirror(calls.append, tmp_path / "save", bytes(content))
    content[7 * BLOCK + 5] = 1
    (tmp_path / "save").write_bytes(content)
    mirror.write()
    assert calls == [("store", 100 * BLOCK, [(7 * BLOCK, content[7 * BLOCK : 8 * BLOCK])])]


def test_a_block_is_sent_again_until_no_write_of_it_can_still_fail(tmp_path):
    calls, path = [], tmp_path / "save"
    mirror = Mirror(calls.append, path, bytes(2 * BLOCK))

    def sent_after_writing(first, second):
        path.write_bytes(first * BLOCK + second * BLOCK)
        mirror.write()
        return [at for at, _ in calls[-1][2]]

    sent_after_writing(b"a", b"\0")
    sent_after_writing(b"b", b"\0")
    mirror.settle(None)
    assert sent_after_writing(b"b", b"a") == [0, BLOCK]
    for _ in range(2):
        mirror.settle(None)
    assert sent_after_writing(b"b", b"b") == [BLOCK]


def test_a_write_is_tried_again_only_after_it_has_failed(tmp_path):
    calls, path = [], tmp_path / "save"
    mirror = Mirror(calls.append, path, b"old")
    path.write_bytes(b"new")
    mirror.retry()
    assert calls == []
    mirror.write()
    mirror.settle("full")
    for _ in range(2):
        mirror.retry()
    assert calls == [("store", 3, [(0, b"new")])] * 2
