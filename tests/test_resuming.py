"""Killed runs, runs that share a folder, and full disks."""

import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from ampnn import AmpnnError
from ampnn.dataset import Dataset, read_shard
from ampnn.files import claimed
from ampnn.simulation.event_file import finish_event_file
from ampnn.train import checkpoint
from ampnn.train.settings import PreciseTraining
from ampnn.train.training import train
from studies import SMALL_STUDY, results, running, wait_for
from support import run, sherpa


def labelled_shards(folder):
    shards = folder.glob("points-*/shard-*.parquet")
    return [path for path in shards if read_shard(path)[0].value is not None]


def finished_shards(folder):
    """By name, since their folders are renamed. A shard that is made again is another file."""
    patterns = ["train.safetensors", "integration-*/sherpa/Results.db", "totals-*.npz"]
    found = [path for pattern in patterns for path in folder.rglob(pattern)]
    paths = labelled_shards(folder) + [path for path in found if "scratch-" not in str(path)]
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def living_members(group):
    fields = (
        path.read_text().rpartition(")")[2].split() for path in Path("/proc").glob("[0-9]*/stat")
    )
    return [state for state, _, own, *_ in fields if int(own) == group and state != "Z"]


# For each stage, what shows that it is under way, and an output that must not be there yet.
STAGES = {
    "sample": (lambda out: any(out.glob(".partial-points-*/scratch-*")), "points-*"),
    "label": (lambda out: len(labelled_shards(out)) >= 2, ".partial-model-*"),
    "train": (lambda out: any(out.glob(".*/kept-*/train.safetensors")), "model-*"),
    "integrate": (lambda out: any(out.glob(".*/scratch-*/integration.log")), "integration-*"),
    "generate": (lambda out: any(out.glob(".*/*/events/totals-0.npz")), ".*/*/*/totals-1.npz"),
    "analyse": (lambda out: any(out.glob(".*/*/analysis-*/shard-0.yoda")), "events-*"),
    "report": (lambda out: (out / "histograms.yoda").exists(), "report.html"),
}


def test_a_study_is_killed_in_every_stage(study, tmp_path):
    """Only the main process is killed, and the next run starts while its programs still live."""
    (tmp_path / "card.yaml").write_text(SMALL_STUDY)
    out, command = tmp_path / "out", ["run", "card.yaml", "-o", "out", "--jobs=1"]
    finished, groups = {}, []
    with ExitStack() as programs:
        for stage, (is_under_way, unfinished) in STAGES.items():
            program = programs.enter_context(running(*command, cwd=tmp_path))
            wait_for(partial(is_under_way, out), program)
            program.kill()
            assert program.wait() == -signal.SIGKILL
            assert not list(out.glob(unfinished)), stage
            groups.append(program.pid)
            for name, identity in finished_shards(out).items():
                assert finished.setdefault(name, identity) == identity, f"{name} was made again"
        run("ampnn", *command, cwd=tmp_path)
        wait_for(lambda: not any(map(living_members, groups)))
    assert len(finished) == 6 + 1 + 1 + 2
    assert results(out) == results(study)
    assert not list(out.rglob("scratch-*"))
    assert not list(out.rglob("kept-*"))


def test_training_carries_on_from_the_middle_of_a_fit(study, tmp_path, monkeypatch):
    dataset = Dataset(next(study.glob("points-*")))
    settings = PreciseTraining(steps=200, batch=64, layers=(8, 8))
    train(dataset, tmp_path / "straight", settings, 1)
    offer, seen = checkpoint.Checkpoint.offer, []

    def interrupted_once(self, steps, *others):
        offer(self, steps, *others)
        seen.append(steps)
        if len(seen) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "offer", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path / "resumed", settings, 1)
    train(dataset, tmp_path / "resumed", settings, 1)
    assert seen[:10] == list(range(20, 220, 20))
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "straight").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "straight"]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    sherpa(folder, "EVENTS=1500", "NN_REWEIGHT=off", "INTEGRATION_ERROR=0.05")
    return folder / "events.hepmc"


def test_reweighting_keeps_its_exact_evaluations(events, tmp_path):
    command = ["reweight", events, "--policy=all", "-o"]
    with running(*command, "resumed", "--jobs=1", cwd=tmp_path) as program:
        wait_for(lambda: any(tmp_path.glob(".*/kept-*/outcomes-9.npz")), program)
    assert not (tmp_path / "resumed").exists()
    (kept,) = tmp_path.glob(".*/kept-*")
    shutil.copytree(kept.parent, tmp_path / ".partial-spoilt.shards")
    run("ampnn", *command, "resumed", cwd=tmp_path)
    run("ampnn", *command, "straight", cwd=tmp_path)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "straight").read_bytes()

    # That the kept outcomes are what it uses shows when two of them change places.
    (spoilt,) = tmp_path.glob(".*/kept-*")
    shutil.copy(spoilt / "outcomes-1.npz", spoilt / "outcomes-2.npz")
    run("ampnn", *command, "spoilt", cwd=tmp_path)
    assert (tmp_path / "spoilt").read_bytes() != (tmp_path / "straight").read_bytes()


def test_an_incomplete_event_file_is_no_finished_shard(events, tmp_path):
    with pytest.raises(AmpnnError, match="stopped after 1500 of 1501 events"):
        finish_event_file(events, tmp_path / "out", 1501, False)
    text = events.read_bytes()
    (tmp_path / "short").write_bytes(text[: text.rindex(b"\nP ")])
    with pytest.raises(AmpnnError, match="cut short"):
        finish_event_file(tmp_path / "short", tmp_path / "out", 1500, False)


def without_events(study, folder):
    left_out = shutil.ignore_patterns("events-*", "histograms.yoda", "report.html")
    return shutil.copytree(study, folder, ignore=left_out)


def test_two_runs_in_one_folder_take_turns(study, tmp_path):
    out = without_events(study, tmp_path / "out")
    command = ["run", study / "card.yaml", "-o", out]
    with running(*command, cwd=tmp_path) as first:
        wait_for(lambda: any(out.glob(".partial-events-*")), first)
        first.send_signal(signal.SIGSTOP)
        with running(*command, cwd=tmp_path, log="second") as second:
            wait_for(
                lambda: "waiting for another run" in (tmp_path / "second").read_text("utf-8"),
                second,
            )
            first.send_signal(signal.SIGCONT)
            assert (first.wait(), second.wait()) == (0, 0)
    assert f"reusing {out}/events-" in (tmp_path / "second").read_text("utf-8")
    assert results(out) == results(study)


def test_a_claim_has_one_holder_at_a_time(tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def count(_):
        with claimed(counter):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(400)))
    assert counter.read_text() == "400"
    assert list(tmp_path.iterdir()) == [counter]


# Fills a private disk up to the given kilobytes, runs the study, and does so for each of them.
FULL_DISK = """
mount -t tmpfs -o size=32m none disk && cp -r out disk && cd disk || exit
for free in $FREE; do
    fallocate -l $(( $(df -k --output=avail . | tail -n 1) - free ))k filler
    ampnn run out/card.yaml -o out --jobs=1 >../log-$free 2>&1
    rm filler
done
ampnn run out/card.yaml -o out && cp -r out ../finished
"""


def test_a_full_disk(study, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    (tmp_path / "disk").mkdir()
    probe = [*private, "mount", "-t", "tmpfs", "none", tmp_path / "disk"]
    if subprocess.run(probe, check=False).returncode != 0:
        pytest.skip("this system allows no private mounts")
    without_events(study, tmp_path / "out")
    run(*private, "bash", "-c", FULL_DISK, cwd=tmp_path, FREE="0 300 900 2500")
    logs = [path.read_text("utf-8") for path in tmp_path.glob("log-*")]
    assert len(logs) == 4
    for log in logs:
        assert re.match(
            r"ampnn: the disk or the quota is full at '(.*/)?out'", log.splitlines()[-1]
        )
    assert results(tmp_path / "finished") == results(study)
