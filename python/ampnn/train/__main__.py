"""`python -m ampnn.train` is `ampnn train`."""

import sys

from ampnn.cli import main

main(["train", *sys.argv[1:]])
