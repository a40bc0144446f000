"""The BLHA library, called as a C program would call it."""

import ctypes
import shutil
from ctypes import byref, c_double, c_int

import numpy as np

from ampnn import installation
from kinematics import points

POINT = points(1, 1)[0]


class Olp:
    def __init__(self, folder):
        # A copy has its own global state, as it would in a fresh program.
        self.library = ctypes.CDLL(shutil.copy(installation.OLP_LIBRARY, folder))
        self.library.ampnn_last_error.restype = ctypes.c_char_p
        self.order = folder / "order.lh"

    @property
    def error(self):
        return self.library.ampnn_last_error().decode()

    def _status(self, function, *arguments):
        status = c_int(-7)
        function(*arguments, byref(status))
        return status.value

    def start(self, text):
        self.order.write_text(text, "utf-8", newline="")
        return self._status(self.library.OLP_Start, bytes(self.order))

    def sign(self, text, contract):
        self.order.write_text(text)
        return self._status(self.library.OLP_Order, bytes(self.order), bytes(contract))

    def set(self, key, value):
        arguments = key.encode(), byref(c_double(value)), byref(c_double(0))
        return self._status(self.library.OLP_SetParameter, *arguments)

    def option(self, assignment):
        return self._status(self.library.OLP_Option, assignment.encode())

    def __call__(self, momenta=POINT, label=1, mu=91.188):
        """Twelve result slots, of which those left untouched are -1, and the accuracy."""
        legs = np.pad(momenta, [(0, 0), (0, 1)])
        result, accuracy = np.full(12, -1.0), c_double()
        self.library.OLP_EvalSubProcess2(
            byref(c_int(label)),
            legs.ctypes,
            byref(c_double(mu)),
            result.ctypes,
            byref(accuracy),
        )
        return result, accuracy.value
