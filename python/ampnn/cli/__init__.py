"""The `ampnn` command. Each command imports what it needs, which keeps the others quick."""

import signal
import sys

import typer

from ampnn._core import AmpnnError
from ampnn.cli import models, setup, stages

app = typer.Typer(
    help="Neural surrogates for one-loop matrix elements.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    *(stages.run, stages.sample, stages.label, stages.train, stages.validate, stages.generate),
    *(stages.reweight, stages.compare, models.import_, models.export, models.info),
    *(setup.doctor, setup.examples, setup.build, setup.config),
):
    app.command(_command.__name__.rstrip("_"))(_command)


def main(arguments: list[str] | None = None) -> None:
    # A batch system's SIGTERM unwinds like Ctrl-C, which removes unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, prog_name="ampnn")
    except AmpnnError as error:
        sys.exit(f"ampnn: {error}")
    except OSError as error:
        place = f"'{error.filename}': " if error.filename else ""
        sys.exit(f"ampnn: {place}{error.strerror or error}")
