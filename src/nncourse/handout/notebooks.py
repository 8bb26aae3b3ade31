"""Turn each lesson's stub into a Jupyter notebook."""

import ast
import re
from collections.abc import Iterator

from nncourse.course import Course, Lesson
from nncourse.handout.chapters import sections
from nncourse.handout.delivery import Outcome, deliver
from nncourse.handout.material import pristine
from nncourse.reading.statements import DEFINITIONS
from nncourse.settings import Settings

Cell = tuple[str, str]  # "code" or "markdown", and its text
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
HOW_TO_WORK = """\
## How to work in this notebook

1. Run the next cell first, and again after each restart. Then run each cell as you reach it.
2. Each *task* is a cell with a docstring, which says all that the checks ask for. Write your code
   in place of `raise NotImplementedError`, run that cell, and then run the `%check` cell below it.
3. A check grades your functions as you last *ran* them. In its messages, "cell 7" is the one marked
   `[7]`, and Shift+L in Jupyter numbers its lines. Check as often as you like, and add cells to
   experiment in: neither costs marks.
4. Stuck? Run `%hint` in a new cell. Ask again for a stronger hint.
5. To hand in, save the notebook and send that one file. On Colab, download it as `.ipynb`."""
INSTALL = """\
# This installs the course if it is missing, as it is on Colab or Kaggle.
import importlib.util, subprocess, sys

if not importlib.util.find_spec("nncourse"):
    SOURCE = {source!r}
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", SOURCE], check=True)
    importlib.invalidate_caches()
"""
FOR_A_TERMINAL = re.compile(r"`(make|nncourse|python3?) |docs/lessons/|\bex\d\d_\w+\.py\b")


def write_notebooks(
    course: Course, lessons: list[Lesson] | None = None, settings: Settings | None = None
) -> dict[str, Outcome]:
    chosen = lessons or course.lessons
    files = {f"{lesson.stem}.ipynb": notebook(course, lesson, settings) for lesson in chosen}
    return deliver(course.notebooks, files)


def notebook(course: Course, lesson: Lesson, settings: Settings | None = None) -> bytes:
    from nbformat import v4

    introduction, *rest = _cells(pristine(course, lesson).decode())
    source = (settings or Settings.of(course, lesson)).source
    set_up = INSTALL.format(source=source) if source else ""
    cells = [
        ("markdown", HOW_TO_WORK),
        ("code", f"{set_up}%load_ext nncourse.student.kernel\n%lesson {lesson.name}"),
        *(("markdown", section) for section in sections(lesson)),
        introduction,
    ]
    after_tasks = 0
    for kind, text in rest:
        cells.append((kind, text))
        defined = re.search(r"(?m)^(?:def|class) (\w+)", text)
        if kind == "code" and defined and defined[1] in lesson.tasks:
            cells.append(("code", f"%check {lesson.name} {defined[1]}"))
            after_tasks = len(cells)
    whole = [("markdown", "## Check the whole lesson"), ("code", f"%check {lesson.name}")]
    cells[after_tasks:after_tasks] = whole
    make = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    # Fixed ids: a notebook that came out different each time would look like a correction.
    made = [make[kind](text, id=f"cell-{at}") for at, (kind, text) in enumerate(cells)]
    return v4.writes(v4.new_notebook(cells=made, metadata={"kernelspec": KERNEL})).encode() + b"\n"


def _cells(source: str) -> Iterator[Cell]:
    """A cell for each definition and each run of other statements. Loose comments become prose."""
    module, lines = ast.parse(source), source.splitlines()
    text = ast.get_docstring(module) or ""
    yield "markdown", f"# {_for_a_notebook(text)}"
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
    return [("markdown", text)] if (text := _for_a_notebook(text)) else []


def _for_a_notebook(text: str) -> str:
    """Without the sentences, and the lists of steps, that are about typing commands."""
    text = re.sub(r"`(make run-|nncourse run )\w+`", "`main()`", text)
    kept: list[str] = []
    for paragraph in text.split("\n\n"):
        if not FOR_A_TERMINAL.search(paragraph):
            kept.append(paragraph)
        elif paragraph.startswith("1. ") and (not kept or kept[-1].endswith(":")):
            del kept[-1:]  # the paragraph that introduced the list
        else:
            sentences = re.split(r"(?<=[.?!])(?=\s+[A-Z(`])", paragraph)
            kept.append("".join(s for s in sentences if not FOR_A_TERMINAL.search(s)).strip())
    return "\n\n".join(filter(None, kept))
