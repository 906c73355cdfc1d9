"""A plain function that is run in slices gives what it gives when it is run at once."""

import threading

import pytest

from earthworks.core.progress import Stage, as_part, as_stage, checkpoint, report, watching
from earthworks.scene.slicing import advance, finish, sliced


def count_to(last, log):
    try:
        for number in range(last):
            log.append(number)
            report("Counting", number / last)
        return "done"
    finally:
        log.append("cleaned up")


def keeping_result(steps, results):
    results.append((yield from steps))


def test_a_script_runs_it_on_its_own_thread():
    assert finish(sliced(threading.current_thread)) is threading.current_thread()


def test_with_no_time_each_slice_goes_as_far_as_one_checkpoint():
    log, results = [], []
    steps = keeping_result(sliced(count_to, 3, log), results)
    for done in 1, 2, 3:
        assert not advance(steps, 0)
        assert log == list(range(done))
    assert advance(steps, 0) and results == ["done"]


def test_with_time_enough_it_takes_one_slice():
    log = []
    assert advance(sliced(count_to, 3, log), float("inf"))
    assert log == [0, 1, 2, "cleaned up"]


def test_a_paused_function_can_be_finished():
    steps = sliced(count_to, 3, [])
    advance(steps, 0)
    assert finish(steps) == "done"


def test_a_dropped_function_cleans_up_at_once_and_leaves_no_thread():
    log, threads = [], threading.active_count()
    steps = sliced(count_to, 3, log)
    advance(steps, 0)
    del steps
    assert log == [0, "cleaned up"] and threading.active_count() == threads


def test_its_error_reaches_the_caller():
    def fail():
        checkpoint()
        raise KeyError("the cause")

    steps = sliced(fail)
    advance(steps, 0)
    with pytest.raises(KeyError, match="the cause"):
        advance(steps, 0)


def test_parts_and_uncounted_steps_add_up_to_one_stage():
    seen = []
    with watching(seen.append), as_part("Whole", 1, 4), as_stage("Part", guess=3):
        for _ in range(3):
            checkpoint()
    checkpoint()
    assert seen == [Stage("Whole", (1 + share) / 4) for share in (1 / 4, 2 / 5, 3 / 6)]
