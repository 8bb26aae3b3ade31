"""The `nncourse` command. Each subcommand imports what it needs only when it runs."""

import codecs
import gc
import io
import os
import signal
import sys
from typing import Any

import typer

from nncourse.cli import authoring, grade, handing_out, lessons, student
from nncourse.errors import BrokenCheck, GraderFault, UsageError

PANELS: dict[str, list[Any]] = {
    "Working through the course": [*lessons.COMMANDS, *student.COMMANDS],
    "Handing out": handing_out.COMMANDS,
    "Grading a class": grade.COMMANDS,
    "Writing lessons": authoring.COMMANDS,
}

app = typer.Typer(
    help="A first course in neural networks. Start with `nncourse list`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in PANELS.items():
    for function in commands:
        app.command(function.__name__.rstrip("_"), rich_help_panel=panel)(function)


def _plainer(error: UnicodeError) -> tuple[str, int]:
    """For output that cannot hold our marks, such as a pipe on Windows."""
    assert isinstance(error, UnicodeEncodeError)
    marks = {"✓": "+", "✗": "x", "◐": "~", "✎": "*", "…": "_", "·": "-", "≥": ">=", "≤": "<="}
    return "".join(marks.get(c, "?") for c in error.object[error.start : error.end]), error.end


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # students' names become file names
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(20_000)  # imports and syntax trees make many objects and little garbage
    codecs.register_error("plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plainer")
    # Either one ends the command tidily, even where a script started it with Ctrl-C ignored.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        app(prog_name="nncourse")
    except (UsageError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except BrokenCheck as fault:
        print(
            f"{fault}\nThis is not a verdict on the work: the check needs mending.", file=sys.stderr
        )
        sys.exit(2)
    except GraderFault as fault:
        print(f"{fault} This is not a verdict on the work. Try `nncourse doctor`.", file=sys.stderr)
        sys.exit(2)
