"""Running an external program with its output kept in a log."""

import re
import subprocess
from collections import deque
from collections.abc import Callable
from pathlib import Path

from ampnn import installation
from ampnn._core import AmpnnError
from ampnn.files import require_space

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SHERPA_EXCEPTION = re.compile(r" throws [\w ]+: *\n\s*(.+)")


_running: set[subprocess.Popen[str]] = set()


def kill_all() -> None:
    """End the programs that other threads are waiting for."""
    for program in _running.copy():
        program.kill()


def run_program(
    command: list[str],
    folder: Path,
    log: Path,
    on_line: Callable[[str], None] = lambda line: None,
) -> None:
    """Raise AmpnnError, with the cause from the output, if the program fails."""
    tail: deque[str] = deque(maxlen=200)
    # LHAPDF and YODA reset the locale to ASCII, so every encoding here is stated.
    with (
        log.open("w", buffering=1, encoding="utf-8") as record,
        subprocess.Popen(
            command,
            cwd=folder,
            env=installation.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as program,
    ):
        assert program.stdout is not None
        _running.add(program)
        try:
            for raw in program.stdout:
                line = _COLOUR.sub("", raw)
                record.write(line)
                tail.append(line)
                on_line(line)
        except BaseException:
            program.kill()
            raise
        finally:
            _running.discard(program)
    require_space(log.parent)
    # Sherpa gives up on some faults, such as finding no process, with status 0.
    exception = _SHERPA_EXCEPTION.search("".join(tail))
    if exception:
        raise AmpnnError(f"{command[0]} stopped: {exception[1].strip()}")
    if program.returncode != 0:
        last = "".join(list(tail)[-12:])
        raise AmpnnError(f"{command[0]} failed with status {program.returncode}:\n{last}")
