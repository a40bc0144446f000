"""The plugin's summaries in Sherpa's logs, combined over the shards of a run."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ampnn import _core

_COUNTS = re.compile(
    r"NNProvider: (?P<points>\d+) points; (?P<outside_domain>\d+) outside .* and "
    r"(?P<unanswered>\d+) had no stable"
)
_AUDIT = re.compile(
    r"NNProvider: reweighting by the policy '(?P<policy>.*)'.*\n"
    r"NNProvider: (?:of )?(?P<events>\d+) .* (?P<evaluated>\d+) were evaluated exactly, and "
    r"(?P<unstable>\d+) of .*\n"
    r"NNProvider: measured bias: .* = (?P<bias>\S+) \+- (?P<error>\S+); "
    r"worst (?P<kind>ratio )?(?P<worst>\S+)"
)


def _fields(pattern: re.Pattern[str], logs: list[Path]) -> dict[str, list[str]]:
    """Each named group, from every match in the logs."""
    matches = [match for log in logs for match in pattern.finditer(log.read_text("utf-8"))]
    return {name: [match[name] for match in matches] for name in pattern.groupindex}


def total_counts(logs: list[Path]) -> dict[str, int]:
    """The points that Sherpa evaluated, those that went to the exact provider, and those that it
    could not answer either."""
    return {name: sum(map(int, counts)) for name, counts in _fields(_COUNTS, logs).items()}


def combined_audit(logs: list[Path]) -> dict[str, Any] | None:
    fields = _fields(_AUDIT, logs)
    policies = fields.pop("policy")
    if not policies:
        return None
    agreement = 1 if fields.pop("kind")[0] else 0  # a virtual correction has differences
    numbers = {name: np.array(values, float) for name, values in fields.items()}
    shares = numbers["events"] / numbers["events"].sum()
    return {name: int(numbers[name].sum()) for name in ("events", "evaluated", "unstable")} | {
        "policy": policies[0],
        "is_unbiased": _core.Policy(policies[0]).is_unbiased,
        "bias": float(shares @ numbers["bias"]),
        "error": float(np.linalg.norm(shares * numbers["error"])),
        "worst": float(numbers["worst"][np.argmax(np.abs(numbers["worst"] - agreement))]),
    }
