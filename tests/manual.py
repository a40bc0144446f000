"""The docs' code blocks, run as a reader would."""

import re
import shutil

from support import ROOT, run

PAGES = {path.stem: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*")]}
# The same commands on less input, for `sed -E` and for Python alike.
SMALLER = {
    r"(points:?) [0-9]{4,}": r"\1 1500",
    r"(steps:) [0-9]+": r"\1 2000",
    r"(events:) [0-9]+": r"\1 500",
    r"(integration_error:) [0-9.]+": r"\1 0.05",
}


def blocks(text, language):
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def write_files(text, folder):
    """A block whose first line is a comment with a file's name is that file."""
    for block, name in re.findall(r"```\w+\n((?:#|//) ([\w-]+\.\w+)\n.*?)```", text, re.DOTALL):
        (folder / name).write_text(block)


def imitate_checkout(folder):
    for name in ("in-env", ".ci", "fuzz", "benchmarks"):
        (folder / name).symlink_to(ROOT / name)
    for name in ("examples", "models"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Run.dat.example", folder)


def run_blocks(commands, folder, **environment):
    """In one shell. The cards in its working folder shrink before each block."""
    script = "; ".join(f"s/{old}/{new}/" for old, new in SMALLER.items())
    shrink = f"find . -maxdepth 2 -name '*.yaml' -exec sed -Ei '{script}' {{}} +\n"
    text = "".join(shrink + block for block in commands)
    for old, new in SMALLER.items():
        text = re.sub(old, new, text)
    return run("bash", "-ec", text, cwd=folder, **environment).stdout
