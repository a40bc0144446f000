#!/usr/bin/env python
"""Stands in for sbatch and condor_submit. The first two jobs start here, and the rest stay queued.

A worker ends when its scheduler does.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

job = Path(sys.argv[-1]).read_text()
arguments = re.search(r"^Arguments = \"-c '(.*)'\"$", job, re.MULTILINE)
with Path(f"{Path(sys.argv[0]).name}.queue").open("a") as queue:
    os.lockf(queue.fileno(), os.F_LOCK, 0)
    queue.write(".")
    queue.flush()
    number = queue.tell()
if number <= 2:
    command = (arguments[1] if arguments else job).rstrip()
    command += " --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    with Path("workers.log").open("a") as log:
        subprocess.Popen(["bash", "-c", command], stdout=log, stderr=log)
print(f"submitted to cluster {number}.0" if arguments else f"Submitted batch job {number}")
