"""The process that holds an external provider. cpp/external/worker.cpp starts and drives it.

Standard input is a socket. The worker sends two lines of JSON: one when the provider's code is
built, and one when it has started. Either may hold an `error` instead. It then answers each
request, which is mu and BLHA's momenta, with the five doubles of `Library.evaluate`.
"""

import ctypes
import json
import os
import select
import signal
import socket
import struct
import sys
import threading
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.external import dialects, madloop
from ampnn.external.library import Library
from ampnn.external.settings import parse_choice


def _send(connection: socket.socket, **message: object) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def _end_with_parent(connection: socket.socket) -> None:
    """Even if the provider hangs."""
    waiting = select.poll()
    waiting.register(connection, select.POLLRDHUP)
    waiting.poll()
    os._exit(0)


def _start(
    connection: socket.socket, process: _core.Process, choice: str, scratch: Path
) -> tuple[Library, dict[str, object]]:
    settings = parse_choice(choice).for_process(str(process))
    if settings.provider == "builtin":
        raise AmpnnError(f"'{choice}' names no external provider")
    if settings.provider == "madloop":
        setup = madloop.prepare(settings, process)
    else:
        setup = dialects.prepare(settings, process, scratch)
    _send(connection, name=setup.name, timeout=settings.timeout)
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, args=[connection], daemon=True).start()
    library = Library(setup)
    version = library.version()
    identity = f"{settings.provider}-{_core.checksum((version + setup.identity).encode())[:10]}"
    facts = {"engine": version, "identity": identity, "symmetrises": setup.symmetrises}
    return library, facts | {"factor": settings.factor}


def serve(process_text: str, choice: str, scratch: str) -> None:
    """The parent removes the folder `scratch`, however this process ends."""
    connection = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    process = _core.Process(process_text)
    try:
        library, facts = _start(connection, process, choice, Path(scratch))
    except KeyboardInterrupt:
        _send(connection, error="the external provider was interrupted")
        return
    except (AmpnnError, OSError) as error:
        _send(connection, error=str(error))
        return
    _send(connection, **facts)
    request = (ctypes.c_double * (1 + 5 * process.legs))()
    momenta = (ctypes.c_double * (5 * process.legs)).from_buffer(request, 8)
    while connection.recv_into(request, 0, socket.MSG_WAITALL):
        connection.sendall(struct.pack("5d", *library.evaluate(request[0], momenta)))


if __name__ == "__main__":
    serve(*sys.argv[1:])
