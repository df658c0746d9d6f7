"""Runs that are killed, interrupted or spread over a cluster."""

import os
import signal
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import pellucid
from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.anatomy.recognition import anatomy_in_words
from pellucid.evidence.contours.feature_set import Contours
from tests.processes import run_python, start_python
from tests.recipes import SMALL_NETWORK

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

MAIN = "from pellucid.cli.main import main; main()"
# Dies with half of a file on disk, at the given number of the moves into place whose target has this ending.
DIE_IN_MID_WRITE = f"""
import os, pathlib, signal, sys
ending, left, move = sys.argv.pop(1), [int(sys.argv.pop(1))], pathlib.Path.replace
def dying(partial, target):
    left[0] -= str(target).endswith(ending)
    if not left[0]:
        os.truncate(partial, partial.stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    return move(partial, target)
pathlib.Path.replace = dying
{MAIN}
"""


def killed(*arguments):
    process = start_python(DIE_IN_MID_WRITE, *arguments)
    process.communicate(timeout=300)
    return process.returncode == -signal.SIGKILL


def test_a_run_killed_in_mid_write_resumes_to_the_same_table(nodules, tmp_path, monkeypatch):
    pellucid.features(nodules, out=tmp_path / "undisturbed.csv", cache=False)
    monkeypatch.setenv("PELLUCID_CACHE", str(tmp_path / "cache"))
    assert killed(".measured", 10, "features", nodules, "--out", tmp_path / "table.csv", "--jobs", 1)
    assert not (tmp_path / "table.csv").exists()
    measured, measure = [], Contours.measure
    monkeypatch.setattr(Contours, "measure", lambda *given, **named: measured.append(1) or measure(*given, **named))
    pellucid.features(nodules, out=tmp_path / "table.csv")
    assert len(measured) == 24 - 9
    assert (tmp_path / "table.csv").read_bytes() == (tmp_path / "undisturbed.csv").read_bytes()


def test_a_kill_while_saving_leaves_the_old_model_whole(nodules, nodule_model, chest_model, tmp_path):
    chest_model.save(path := tmp_path / "a.pellucid")
    before = path.read_bytes()
    assert killed(".pellucid", 1, "train", nodules, "--out", path)
    assert path.read_bytes() == before
    pellucid.train(nodules).save(path)
    nodule_model.save(tmp_path / "undisturbed")
    assert path.read_bytes() == (tmp_path / "undisturbed").read_bytes()


def test_ctrl_c_does_not_wait_for_a_case_that_never_ends(nodules, tmp_path):
    code = (
        "import signal, threading; from pellucid.evidence.contours.feature_set import Contours;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"Contours.measure = lambda *_, **__: print(flush=True) or threading.Event().wait(); {MAIN}"
    )
    process = start_python(code, "features", nodules, "--out", tmp_path / "a.csv", "--no-cache", "--jobs", 2)
    try:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in errors, list(tmp_path.iterdir())) == (130, False, [])


def test_two_runs_share_one_cache(nodules, tmp_path):
    runs = [
        start_python(
            MAIN, "features", nodules, "--out", tmp_path / f"{name}.csv", PELLUCID_CACHE=str(tmp_path / "cache")
        )
        for name in "ab"
    ]
    assert [(run.communicate(timeout=300)[1], run.returncode) for run in runs] == [
        (f"{anatomy_in_words(LungNodule())}\n", 0)
    ] * 2
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert len(list((tmp_path / "cache").iterdir())) == 24


def test_help_and_work_on_scans_never_load_torch(nodules, tmp_path):
    code = """
import sys
from pellucid.cli.main import run
assert run(["--help"]) == 0 and "numpy" not in sys.modules
assert run(["crossval", sys.argv[1], "--out", sys.argv[2], "--reports", "1"]) == 0
print("torch" in sys.modules)
"""
    assert run_python(code, nodules, tmp_path).endswith("False\n")


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, worker_dashboard_address="127.0.0.1:0") as local, Client(local) as client:
        yield client


def test_a_worker_killed_in_mid_run_changes_nothing(cluster, chests, tmp_path, monkeypatch):
    pellucid.features(chests, out=tmp_path / "here.csv")
    monkeypatch.setenv("PELLUCID_CACHE", str(tmp_path / "cache"))
    victim, done_at_kill = next(iter(cluster.run(os.getpid).values())), []

    def kill_once_under_way():
        deadline = time.monotonic() + 200
        while not (done := list(tmp_path.glob("cache/*.measured"))) and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        done_at_kill.append(len(done))

    (killer := threading.Thread(target=kill_once_under_way)).start()
    pellucid.features(chests, out=tmp_path / "there.csv", cluster=cluster.scheduler.address)
    killer.join()
    assert 0 < done_at_kill[0] < 2 * 32
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_cross_validation_prediction_and_grids_run_on_a_cluster(cluster, nodules, lesions, lesion_model, tmp_path):
    there = {"cluster": cluster.scheduler.address}
    photos = pellucid.read_data(lesions).take(range(30))
    for data, options in ((nodules, {}), (photos, {**SMALL_NETWORK, "epochs": "2,0,0"})):
        local, remote = (
            pellucid.crossval(data, tmp_path, folds=2, reports=1, **options, **place) for place in ({}, there)
        )
        assert [said.score for said in remote.explanations] == pytest.approx(
            [said.score for said in local.explanations], abs=1e-2
        )
    local, remote = (lesion_model.predict(photos.cases[0], cache=False, **place)[0] for place in ({}, there))
    assert remote.score == pytest.approx(local.score, abs=1e-3)
    part = {"sizes": "2x32x32", "only": {"model": "hc1-tree,hc3-logistic"}}
    tables = [
        pellucid.reproduce("contours-1", nodules, tmp_path / str(len(place)), **part, **place) for place in ({}, there)
    ]
    assert tables[0] == tables[1]


def test_a_scheduler_with_no_workers_is_waited_for_and_its_death_is_one_message(nodules, tmp_path):
    code = """
import asyncio, distributed
async def serve():
    async with distributed.Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as own:
        print(own.address, flush=True)
        await own.finished()
asyncio.run(serve())
"""
    scheduler = start_python(code)
    address = scheduler.stdout.readline().strip()
    quick = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
    process = start_python(MAIN, "features", nodules, "--out", tmp_path / "a.csv", "--cluster", address, **quick)
    try:
        assert "Waiting for workers" in process.stderr.readline()
        scheduler.kill()
        _, errors = process.communicate(timeout=120)
    finally:
        scheduler.kill()
        process.kill()
    assert (process.returncode, len(errors.splitlines())) == (2, 1), errors
    assert "scheduler stopped answering" in errors
