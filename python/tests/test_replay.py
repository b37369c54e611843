"""The simulation of many cores, against cases that can be worked out on paper."""

from replay import replay, simulate


def lane(part, tasks, piece=0):
    """Tasks that weigh 1, given as their times to take, work and finish."""
    return [[part, piece, 1, [0, *times]] for times in tasks]


def pipeline(steps, **others):
    limits = {"is_one_order": True, "most_open": 64, "most_ahead": 99, "window": 64}
    return {"site": "a.rs:1:1", "threads": 32, "steps": steps} | limits | others


def test_work_is_shared_and_a_tail_runs_alone():
    assert simulate(pipeline(lane(0, [(0, 10, 0)] * 8)), 4) == (20, 0)
    assert simulate(pipeline(lane(0, [(0, 10, 0)] * 9)), 4) == (30, 10)


def test_a_lane_is_taken_from_and_finished_by_one_thread_at_a_time():
    assert simulate(pipeline(lane(0, [(5, 1, 0)] * 4)), 8) == (21, 18)
    assert simulate(pipeline(lane(0, [(0, 1, 5)] * 4)), 8) == (21, 20)


def test_a_slow_task_fills_the_window():
    # Three short tasks run beside the long one, and the other four after it.
    assert simulate(pipeline(lane(0, [(0, 100, 0)] + [(0, 1, 0)] * 7)), 2) == (102, 97)


def test_files_and_their_pieces_are_read_at_once_within_the_limits():
    reading = [(10, 0, 0)] * 3
    files = lane(0, reading) + lane(1, reading)
    assert simulate(pipeline(files), 4) == (30, 0)
    assert simulate(pipeline(lane(0, reading) + lane(0, reading, 1)), 4) == (30, 0)
    assert simulate(pipeline(files, most_open=1), 4) == (60, 60)
    assert simulate(pipeline(files, most_ahead=1), 4) == (50, 40)
    assert simulate(pipeline(files, most_ahead=0, is_one_order=False), 4) == (30, 0)


def test_time_that_no_task_accounts_for_is_serial():
    log = [pipeline(lane(0, [(0, 100, 0)] * 8), began=50, ended=880), {"cpu": 1000}]
    result = replay(log, 8)
    assert (result.wall.total(), result.busy.total(), result.serial_share) == (300, 1000, 0.2)


def test_a_pipeline_that_had_fewer_threads_gets_no_more():
    steps = lane(0, [(0, 100, 0)] * 8)
    fewer = pipeline(steps, began=800, ended=1600, threads=2, window=4)
    log = [pipeline(steps, began=0, ended=800), fewer]
    assert replay([*log, {"cpu": 1600}], 128).wall.total() == 500
