"""Reading a YAML file that someone typed: as plain data only, and within limits."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from ampnn._core import AmpnnError

MAX_BYTES = 1 << 20
MAX_NESTING = 16
MAX_VALUES = 10_000
MAX_VALUE_LENGTH = 4096
_TAGS = "tag:yaml.org,2002:"


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(None, None, problem, mark)


class _Loader(yaml.SafeLoader):
    """Numbers stay text until their key's type is known: YAML would read 030 as 24, 1:30 as 90."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = self._values = 0
        # The values and the levels in each finished node. An alias counts them again.
        self._extents: dict[yaml.Node, tuple[int, int]] = {}
        self._deepest = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        values, levels = 1, 1
        is_alias = isinstance(event, yaml.AliasEvent) and event.anchor in self.anchors
        if is_alias:
            if self.anchors[event.anchor] not in self._extents:
                raise _fault("an alias is inside its own anchor", event.start_mark)
            values, levels = self._extents[self.anchors[event.anchor]]
        self._check(event, self._values + values, self._depth + levels)
        values_before, deepest_before = self._values, self._deepest
        self._values, self._deepest = self._values + values, self._depth + levels
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        self._extents[node] = self._values - values_before, self._deepest - self._depth
        self._deepest = max(self._deepest, deepest_before)
        return node

    @staticmethod
    def _check(event: Any, values: int, depth: int) -> None:
        text = getattr(event, "value", "")
        faults = {
            f"a card is limited to {MAX_VALUES:,} values": values > MAX_VALUES,
            f"a card is limited to {MAX_NESTING} levels of nesting": depth > MAX_NESTING,
            f"a value is limited to {MAX_VALUE_LENGTH:,} characters": len(text) > MAX_VALUE_LENGTH,
            "a value has a character that is not text": yaml.SafeLoader.NON_PRINTABLE.search(text),
        }
        for problem, is_broken in faults.items():
            if is_broken:
                raise _fault(problem, event.start_mark)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuse a repeated key, which would silently replace the earlier one."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                raise _fault(f"'{key.value}' is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(_TAGS + _tag, _Loader.yaml_constructors[_TAGS + "str"])


def read_yaml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise AmpnnError(f"{path}: a card is limited to {MAX_BYTES >> 20} MiB")
    try:
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise AmpnnError(f"{path}:{line} {error.problem}") from None
    except (yaml.YAMLError, KeyError, ValueError, OverflowError):
        raise AmpnnError(f"{path}: not a YAML card in UTF-8") from None
    if not isinstance(data, dict):
        raise AmpnnError(f"{path}: expected keys and values, such as 'process: g g -> a a g'")
    return data


def from_folder(folder: Path, name: str) -> Path:
    """A path as a card in `folder` means it."""
    return folder / os.path.expanduser(name)  # noqa: PTH111 (Path's fails for an unknown user)
