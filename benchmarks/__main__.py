"""Usage: ./in-env python -m benchmarks [SECTION...] [--n3jet FOLDER]"""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.measure import Bench, cores

SECTIONS = (
    "blha",
    "arrays",
    "kernel",
    "exact",
    "sherpa",
    "studies",
    "reweighting",
    "scaling",
    "training",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="all of them by default")
    parser.add_argument(
        "--n3jet",
        type=Path,
        help="n3jet_diphoton's five-leg FKS ensemble; by default, one of its shape is trained",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, cores(1):
        for name in arguments.sections or SECTIONS:
            section = importlib.import_module(f"benchmarks.{name}")
            Bench.heading(name, section.__doc__ or "")
            section.run(Bench(Path(scratch), arguments.n3jet))


if __name__ == "__main__":
    main()
