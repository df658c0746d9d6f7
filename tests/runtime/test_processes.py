import os

from pellucid.runtime import runner as runners


def where(number):
    return number, os.getpid()


def test_many_light_items_move_to_processes_and_keep_their_order(monkeypatch):
    monkeypatch.setattr(runners, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(runners, "_SLOWEST_FOR_PROCESSES", 60)
    with runners.threaded(2) as runner:
        numbers, processes = zip(*runner.map(where, range(300), "", light=True), strict=True)
        assert {process for _, process in runner.map(where, range(300), "")} == {os.getpid()}
    assert numbers == tuple(range(300))
    assert os.getpid() not in processes[100:]
