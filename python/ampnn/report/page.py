"""Filling a template. Everything that goes into it is escaped."""

from pathlib import Path

import jinja2

from ampnn import _core
from ampnn.files import new_file


def write_page(path: Path, template: str, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template(template).render(version=_core.VERSION, **values)
    with new_file(path) as partial:
        partial.write_text(page, encoding="utf-8")
