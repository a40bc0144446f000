"""Shards on a real dask.distributed cluster, which listens on the loopback address only."""

import os
import signal
import socket
from functools import partial

import distributed
import numpy as np
import pytest

import ampnn
from ampnn import AmpnnError
from ampnn.workers import Workers
from kinematics import points
from studies import SMALL_STUDY, results, running, wait_for
from support import read_model, refusal, run, sherpa

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as workers:
        yield workers


def kill_a_busy_worker(cluster):
    """Its nanny starts another, as a batch system would."""
    busy = [worker for worker in list(cluster.scheduler.workers.values()) if worker.processing]
    os.kill(busy[0].pid, signal.SIGKILL)
    return busy[0].pid


def tasks_done(cluster):
    return sum(prefix.state_counts["memory"] for prefix in cluster.scheduler.task_prefixes.values())


def test_a_study_survives_killed_workers(study, cluster, tmp_path):
    (tmp_path / "card.yaml").write_text(f"{SMALL_STUDY}scheduler: {cluster.scheduler_address}")
    with running("run", "card.yaml", "-o", "out", cwd=tmp_path) as program:
        wait_for(lambda: tasks_done(cluster) >= 1, program)
        labelling = kill_a_busy_worker(cluster)
        wait_for(lambda: any(tmp_path.rglob("events.hepmc")), program)
        generating = kill_a_busy_worker(cluster)
        assert program.wait() == 0, (tmp_path / "output").read_text("utf-8")
    assert labelling != generating
    assert tasks_done(cluster) == 6 + 1 + 1 + 2 + 2  # label, train, integrate, generate, analyse
    assert results(tmp_path / "out") == results(study)


def test_replicas_are_the_same_on_any_workers(study, cluster, tmp_path):
    (dataset,) = study.glob("points-*")
    command = ["ampnn", "train", dataset, "--method=fks", "--replicas=7", "--epochs=3"]
    before = tasks_done(cluster)
    run(*command, "-o", "there", "--scheduler", cluster.scheduler_address, cwd=tmp_path)
    assert tasks_done(cluster) == before + 2
    run("taskset", "-c", min(os.sched_getaffinity(0)), *command, "-o", "here", cwd=tmp_path)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    assert read_model(tmp_path / "here")[0]["output.scale"].shape == (10, 7)
    ratios = ampnn.load(tmp_path / "here").replica_ratios(points(1, 1))
    assert len(np.unique(ratios)) == 7


def test_reweighting_is_the_same_on_any_workers(cluster, tmp_path):
    sherpa(tmp_path, "EVENTS=300", "NN_REWEIGHT=off", "INTEGRATION_ERROR=0.05")
    (tmp_path / "scheduler.json").write_text(f'{{"address": "{cluster.scheduler_address}"}}')
    command, before = ["ampnn", "reweight", "events.hepmc", "--policy=all"], tasks_done(cluster)
    run(*command, "-o", "there.gz", "--scheduler=scheduler.json", cwd=tmp_path)
    assert tasks_done(cluster) > before + 100
    run(*command, "-o", "here.gz", "--jobs=1", cwd=tmp_path)
    assert (tmp_path / "here.gz").read_bytes() == (tmp_path / "there.gz").read_bytes()


def test_workers_must_see_the_output(cluster, tmp_path):
    workers = Workers(scheduler=cluster.scheduler_address)
    assert workers.run_one(os.getpid, tmp_path) != os.getpid()
    with pytest.raises(AmpnnError, match=r"cannot see '.*elsewhere'.* all workers share"):
        workers.run_one(os.getpid, tmp_path / "elsewhere")


def test_a_shard_that_kills_its_process_is_reported(tmp_path):
    with pytest.raises(AmpnnError, match="a worker process was killed"):
        Workers().run_all([partial(os._exit, 1)], tmp_path)


def test_an_absent_scheduler(study, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    command = partial(refusal, "train", next(study.glob("points-*")), "-o", "model", cwd=tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot reach" in command(f"--scheduler=127.0.0.1:{deaf.getsockname()[1]}")
    assert "'gone.json': No such file" in command("--scheduler=gone.json")
    assert not list(tmp_path.iterdir())


def test_a_lost_scheduler(study, tmp_path):
    command = ["train", next(study.glob("points-*")), "-o", "model", "--scheduler"]
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        running(*command, empty.scheduler_address, cwd=tmp_path) as program,
    ):
        wait_for(lambda: empty.scheduler.tasks, program)
        empty.close()
        assert program.wait(timeout=120) == 1
    waiting, lost = (tmp_path / "output").read_text("utf-8").splitlines()
    assert waiting.startswith("waiting for workers")
    assert lost.startswith("ampnn: lost the scheduler")
