#!/usr/bin/env python3
"""Signs an order as njet.py does or, with --olp, as gosam.py does."""

import argparse
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--olp", action="store_true")
parser.add_argument("--force", action="store_true")
parser.add_argument("-o", type=Path)
parser.add_argument("order", type=Path)
arguments = parser.parse_args()

lines = arguments.order.read_text().splitlines()
gluons = lines[-1].split().count("21")
njet = ["AmplitudeType loopsq", f"AlphasPower {gluons - 2}", "AlphaPower 2", "NJet"]
gosam = ["AmplitudeType LoopInduced", f"CouplingPower QCD {gluons}", "CouplingPower QED 2"]
gosam += ["InterfaceVersion BLHA2", "Model SMdiag", "EWScheme", "MassiveParticles"]
known = ("CorrectionType QCD", "IRregularisation CDR", *(gosam if arguments.olp else njet))
answers = ["OK" if line.startswith(known) else "Error: unknown option" for line in lines[:-1]]
answers.append("1 0" if arguments.olp else "1 1")
arguments.o.write_text("".join(f"{a} | {b}\n" for a, b in zip(lines, answers, strict=True)))
