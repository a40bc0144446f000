"""Which of a table's columns hold the momenta, the values and the coupling."""

import itertools
import re

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats, Rows
from ampnn.progress import say

_COMPONENTS = "exyz"
_COMPONENT_THEN_LEG = re.compile(r"p?(?P<part>[exyzm])(?:nergy|ass)?(?P<leg>\d)")
_LEG_THEN_COMPONENT = re.compile(r"[pk](?P<leg>\d)p?(?P<part>[exyzm])(?:nergy|ass)?")
_VALUE_NAME = re.compile(
    r"(exact)?(values?|amp(litude)?2?|me2?|matrixelement|msq|result)|exact|k(factor)?|finite"
)
_TRIED_ROWS = 5
# The other quantities that a point may have, by their plain names.
_COUPLING_NAMES = {"alphas": "alpha_s", "as": "alpha_s"}
_VIRTUAL_NAMES = {"mu": "mu", "mur": "mu", "born": "born"} | {
    f"{order}pole": f"{order}_pole" for order in ("single", "double")
}


def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def quantity_names(process: _core.Process) -> dict[str, str]:
    return _COUPLING_NAMES | ({} if process.is_loop_induced else _VIRTUAL_NAMES)


def _named_layout(names: list[str], legs: int) -> tuple[Rows, list[int]] | None:
    """The column of each leg's components, and the columns of masses."""
    found = {}
    for column, name in enumerate(map(plain_name, names)):
        if match := _COMPONENT_THEN_LEG.fullmatch(name) or _LEG_THEN_COMPONENT.fullmatch(name):
            found[match["leg"], match["part"]] = column
    numbers = sorted({leg for leg, part in found if part != "m"})
    if len(numbers) != legs or any(
        key not in found for key in itertools.product(numbers, _COMPONENTS)
    ):
        return None
    masses = [found[leg, "m"] for leg in numbers if (leg, "m") in found]
    layout = np.array([[found[leg, part] for part in _COMPONENTS] for leg in numbers])
    return layout, masses if len(masses) == legs else []


def _physical_layout(table: Floats, process: _core.Process) -> tuple[Rows, list[int]]:
    """The one run of columns that is on shell and conserves momentum."""
    legs, layouts, fault = process.legs, [], None
    for width, order in itertools.product((4, 5), ([0, 1, 2, 3], [3, 0, 1, 2])):
        for first in range(table.shape[1] - width * legs + 1):
            starts = first + width * np.arange(legs)
            layout = starts[:, None] + order
            try:
                _core.check_momenta(process, table[:_TRIED_ROWS, layout])
            except AmpnnError as error:
                fault = fault or error
            else:
                layouts.append((layout, (starts + 4).tolist() if width == 5 else []))
    if len(layouts) > 1:
        raise AmpnnError(
            "its column order is ambiguous: add a header such as E1,px1,py1,pz1,E2,..."
        )
    if not layouts:
        raise AmpnnError(
            f"{fault}, if a row begins with (E, px, py, pz) for each leg; no other order fits"
            if fault
            else f"it has {table.shape[1]} columns, but {process} needs {4 * legs} in each row"
        )
    layout = layouts[0][0]
    if layout[0, 0] > layout[0, 1]:
        say("the momenta are read as (px, py, pz, E), the only order in which they are physical")
    return layouts[0]


def _value_column(
    table: Floats, names: list[str], others: list[int], wanted: str | None
) -> int | None:
    plain = [plain_name(name) for name in names]
    labels = ", ".join(f"{c + 1} ({names[c]})" if names else str(c + 1) for c in others)
    if wanted is not None:
        chosen = [
            c for c in others if wanted == str(c + 1) or (names and plain_name(wanted) == plain[c])
        ]
        if len(chosen) != 1:
            raise AmpnnError(f"--value-column {wanted} is not one of the other columns: {labels}")
        return chosen[0]
    named = [c for c in others if names and (_VALUE_NAME.fullmatch(plain[c]) or "|" in names[c])]
    if len(named) == 1:
        return named[0]
    # Whole numbers count the rows or name the legs, and |M|^2 is never one.
    others = [c for c in others if np.any(table[:, c] != np.round(table[:, c]))]
    if len(others) > 1 or (others and names):
        raise AmpnnError(
            f"it is ambiguous which of the columns {labels} holds |M|^2: choose with --value-column"
        )
    return others[0] if others else None


def split_table(
    table: Floats, names: list[str], process: _core.Process, value_column: str | None
) -> dict[str, Floats]:
    """`momenta`, and `value` and the other quantities if the table has them."""
    layout, masses = _named_layout(names, process.legs) or _physical_layout(table, process)
    arrays = {"momenta": table[:, layout]}
    others = sorted(set(range(table.shape[1])) - {*layout.ravel().tolist(), *masses})
    for column in others.copy():
        if names and (key := quantity_names(process).get(plain_name(names[column]))):
            if key in arrays:
                raise AmpnnError(f"it has two columns for {key}")
            arrays[key] = table[:, column]
            others.remove(column)
    chosen = _value_column(table, names, others, value_column)
    return arrays if chosen is None else arrays | {"value": table[:, chosen]}
