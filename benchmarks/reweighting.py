"""`ampnn reweight` on one-jet events, against the time that Sherpa took to write them."""

import shutil

from benchmarks.measure import ROOT, Bench, cores, run_command


def run(bench: Bench) -> None:
    folder = bench.folder / "reweighting"
    folder.mkdir()
    shutil.copy(ROOT / "Run.dat.example", folder / "Run.dat")
    run_command("Sherpa", "EVENTS=0", folder=folder)
    for events in (100_000, 1_000_000):
        writing = run_command("Sherpa", f"EVENTS={events}", "NN_REWEIGHT=off", folder=folder)
        for jobs, where in [(1, "one core"), (2, "two cores")]:
            output = folder / "corrected.hepmc"
            with cores(jobs):
                usage = bench.ampnn("reweight", folder / "events.hepmc", "-o", output)
            bench.row(f"{events:,} events, {where}", usage.seconds, "s", writing.seconds)
            bench.row("  peak memory of a process", usage.megabytes, "MB")
            output.unlink()
    shutil.rmtree(folder)
