"""`ampnn run` on the examples that need no external provider, on two cores."""

from benchmarks.measure import ROOT, Bench, cores


def run(bench: Bench) -> None:
    for name in ("diphoton-jet", "diphoton-2jets", "ee-3jets"):
        with cores(2):
            usage = bench.ampnn("run", ROOT / "examples" / f"{name}.yaml")
        bench.row(name, usage.seconds, "s")
        bench.row("  peak memory of a process", usage.megabytes, "MB")
