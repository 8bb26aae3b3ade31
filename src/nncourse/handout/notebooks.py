"""Turn each lesson's stub into a Jupyter notebook."""

import ast
import re
from collections.abc import Iterator

from nncourse.course import Course, Lesson
from nncourse.handout.chapters import sections
from nncourse.handout.delivery import Outcome, deliver
from nncourse.handout.material import pristine
from nncourse.reading.statements import DEFINITIONS

Cell = tuple[str, str]  # "code" or "markdown", and its text
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
HOW_TO_CHECK = """\
## Check your work

`%check` grades your functions as you last *ran* them, so run a cell after you edit it. In its
messages, "cell 7" is the one marked `[7]`. For help, run `%hint {name}` in a new cell.
Save the notebook before you hand it in."""


def write_notebooks(course: Course, lessons: list[Lesson] | None = None) -> dict[str, Outcome]:
    chosen = lessons or course.lessons
    files = {f"{lesson.stem}.ipynb": notebook(course, lesson) for lesson in chosen}
    return deliver(course.notebooks, files)


def notebook(course: Course, lesson: Lesson) -> bytes:
    from nbformat import v4

    introduction, *rest = _cells(pristine(course, lesson).decode())
    defines_task = re.compile(rf"^(def|class) ({'|'.join(lesson.tasks)})\b", re.MULTILINE).search
    after_tasks = 1 + max(at for at, (_, text) in enumerate(rest) if defines_task(text))
    cells = [
        *(("markdown", section) for section in sections(lesson)),
        introduction,
        ("code", "%load_ext nncourse.student.kernel"),
        *rest[:after_tasks],
        ("markdown", HOW_TO_CHECK.format(name=lesson.name)),
        ("code", f"%check {lesson.name}"),
        *rest[after_tasks:],
    ]
    make = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    # Fixed ids: a notebook that came out different each time would look like a correction.
    made = [make[kind](text, id=f"cell-{at}") for at, (kind, text) in enumerate(cells)]
    return v4.writes(v4.new_notebook(cells=made, metadata={"kernelspec": KERNEL})).encode() + b"\n"


def _cells(source: str) -> Iterator[Cell]:
    """A cell for each definition and each run of other statements. Loose comments become prose."""
    module, lines = ast.parse(source), source.splitlines()
    text = ast.get_docstring(module) or ""
    yield "markdown", f"# {text}"
    nodes = module.body[bool(text) :]
    end = module.body[0].end_lineno or 0 if text else 0
    start, previous = end, None
    for node in nodes:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
        while first > end and lines[first - 1].startswith("#"):
            first -= 1
        prose = _prose(lines[end:first])
        if prose or isinstance(node, DEFINITIONS) or isinstance(previous, DEFINITIONS):
            yield from _code(lines[start:end]) + prose
            start = first
        end, previous = node.end_lineno or 0, node
    yield from _code(lines[start:end]) + _prose(lines[end:])


def _code(lines: list[str]) -> list[Cell]:
    return [("code", "\n".join(lines).strip())] if lines else []


def _prose(comments: list[str]) -> list[Cell]:
    text = "\n".join(line[2:] for line in comments).strip()
    text = re.sub(r"\A([\w ]+\n\n)", r"## \1", text)
    text = re.sub(r"`(make run-|nncourse run )\w+`", "`main()`", text)
    return [("markdown", text)] if text else []
