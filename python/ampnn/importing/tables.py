"""Text tables of numbers, as programs and spreadsheets write them."""

import csv
import re
from array import array
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats

_COMMENT = ("#", "%", "!")
_BLANK = " \t\r\n,;|\"'"
_UNIT = re.compile(r"\s*[\[(]\w*eV[^\])]*[\])]", re.IGNORECASE)
# Fortran writes a D for double precision, and no letter at all before three digits.
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:[dD]|(?=[+-]\d{3}$))")

type _Split = Callable[[str], list[str]]


def _by_spaces(line: str) -> list[str]:
    return line.replace("|", " ").split()


def _by(separator: str) -> _Split:
    def split(line: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    return split


# A comma is a decimal point under any separator but itself, so it is tried last.
_SPLITS = [_by(";"), _by("\t"), _by_spaces, _by(",")]


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        pass
    try:
        return float(_FORTRAN_EXPONENT.sub("e", re.sub(r"(?<=\d),(?=\d)", ".", cell.strip("\"'"))))
    except ValueError:
        return None


def _numeric_split(line: str, least_columns: int) -> _Split | None:
    """How to split a row of numbers; None for a title. A row with a few faults is still a row."""
    for split in _SPLITS:
        numbers = [number for cell in split(line) if (number := _number(cell)) is not None]
        if 2 * len(numbers) > least_columns:
            are_names = len(numbers) > 2 and np.all(np.diff(numbers) == 1)  # as in 0,1,2,...
            return None if are_names else split
    return None


def read_table(path: Path, least_columns: int) -> tuple[Floats, list[str]]:
    """The numbers, and the columns' names if a line above them has one for each."""
    titles: list[str] = []
    numbers = array("d")
    split, filled = None, []
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line_number, line in enumerate(lines, 1):
            if not line.strip(_BLANK):
                continue
            is_comment = line.lstrip().startswith(_COMMENT)
            if split is None:
                split = None if is_comment else _numeric_split(line, least_columns)
                if split is None:
                    titles.append(line)
                    continue
                filled = [index for index, cell in enumerate(split(line)) if cell]
            if is_comment or line in titles[-10:]:  # as where files were joined
                continue
            cells = split(line)
            if [index for index, cell in enumerate(cells) if cell] != filled:
                raise AmpnnError(
                    f"line {line_number} does not fill the {len(filled)} columns of the first row"
                )
            for index in filled:
                if (value := _number(cells[index])) is None:
                    raise AmpnnError(f"line {line_number}: '{cells[index][:40]}' is not a number")
                numbers.append(value)
    if split is None:
        raise AmpnnError(f"it has no row of {least_columns} or more numbers in UTF-8 text")
    return np.frombuffer(numbers).reshape(-1, len(filled)), _names(titles, split, filled)


def _names(titles: list[str], split: _Split, filled: list[int]) -> list[str]:
    for title in reversed(titles[-10:]):
        cells = split(_UNIT.sub("", title.lstrip(" " + "".join(_COMMENT))))
        names = [cell for cell in cells if cell]
        if all(_number(name) is not None for name in names):
            continue
        if len(names) == len(filled):
            return names
        if len(cells) > filled[-1] and len(names) == len(filled) - 1:  # an index has no name
            return [cells[index] for index in filled]
    return []
