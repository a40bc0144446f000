"""Text tables of numbers, as programs and spreadsheets write them."""

import csv
import itertools
import re
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats

# A spreadsheet's #N/A or #DIV/0! begins no comment.
_COMMENT = re.compile(r"^\s*(?!#N/A|#[A-Z/0]+[!?])[#%!]+\s*")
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
        return float(cell.replace("D", "e"))
    except ValueError:
        pass
    try:
        return float(
            _FORTRAN_EXPONENT.sub(
                "e",
                re.sub(r"(?<=\d),(?=\d)", ".", cell.strip("\"'").replace("\N{MINUS SIGN}", "-")),
            )
        )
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


def _rows(
    path: Path, least_columns: int, titles: list[list[str]]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. `titles` gets the cells of the lines above the first."""
    above: deque[str] = deque(maxlen=10)
    split = None
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip(_BLANK):
                continue
            is_comment = _COMMENT.match(line)
            if split is None:
                split = None if is_comment else _numeric_split(line, least_columns)
                if split is None:
                    above.append(line)
                    continue
                titles += [split(_UNIT.sub("", _COMMENT.sub("", title))) for title in above]
            if not is_comment and line not in above:  # which recur where files were joined
                yield number, split(line)


def read_table(path: Path, least_columns: int) -> tuple[Floats, list[str]]:
    """The columns that hold numbers, and their names if a line above them gives those."""
    titles: list[list[str]] = []
    rows = _rows(path, least_columns, titles)
    first_line, first = next(rows, (0, []))
    if not first:
        raise AmpnnError(f"it has no row of {least_columns} or more numbers in UTF-8 text")
    is_numeric = [_number(cell) is not None for cell in first]
    numbers = array("d")
    for line, cells in itertools.chain([(first_line, first)], rows):
        for column, (cell, wanted) in enumerate(
            itertools.zip_longest(cells, is_numeric, fillvalue="")
        ):
            value = _number(cell)
            if value is not None and wanted:
                numbers.append(value)
            elif value is not None or wanted:
                place, text = (
                    (line, cell) if wanted else (first_line, "".join(first[column : column + 1]))
                )
                raise AmpnnError(
                    f"line {place}, column {column + 1}: '{text[:40]}' is not a number"
                )
    columns = np.flatnonzero(is_numeric).tolist()
    return np.frombuffer(numbers).reshape(-1, len(columns)), _names(titles, columns)


def _names(titles: list[list[str]], columns: list[int]) -> list[str]:
    """From the last title with another word above each column, which a row of units lacks."""
    for cells in reversed(titles):
        if len(cells) > columns[-1]:
            names = [cells[column] for column in columns]
            if len(set(names)) == len(names) and all(_number(name) is None for name in names):
                return names
    return []
