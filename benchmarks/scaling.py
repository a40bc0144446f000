"""Sampling and training at the usual size, and at ten times that."""

import numpy as np

import ampnn
from ampnn.dataset import Dataset
from benchmarks.measure import ROOT, Bench

_STEPS_PER_POINT = 0.05  # a tenth of the default, which grows with the points alike


def run(bench: Bench) -> None:
    """The shipped model gives the labels, which saves twenty minutes of exact ones."""
    teacher, card = ampnn.load("diphoton-1j"), ROOT / "examples/diphoton-jet.yaml"
    for points in (100_000, 1_000_000):
        unlabelled, dataset = (bench.folder / f"{name}-{points}" for name in ("drawn", "taught"))
        usage = bench.ampnn("sample", card, "--points", points, "-o", unlabelled)
        bench.row(f"Sampling {points:,} points", usage.seconds, "s")
        momenta = np.concatenate([part.momenta for part, _ in Dataset(unlabelled).with_metadata()])
        np.savez(bench.folder / "taught.npz", momenta=momenta, value=teacher(momenta).value)
        bench.ampnn("import", "taught.npz", "--process", teacher.process, "-o", dataset)
        steps = int(_STEPS_PER_POINT * points)
        usage = bench.ampnn("train", dataset, "--steps", steps, "-o", "taught.ampnn")
        bench.row(f"precise, {points:,} points, {steps:,} steps", usage.seconds, "s")
        bench.row("  peak memory", usage.megabytes, "MB")
