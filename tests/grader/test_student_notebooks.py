"""Notebooks, in a real kernel."""

import ast
import json
import zipfile

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell
from students import FIRST, RIGHT_FIRES, SOLVED, WRONG_FIRES, append, student

from nncourse.handout.notebooks import notebook, write_notebooks
from nncourse.handout.stubs import stub


def solved_notebook(course):
    """The notebook as issued, with each task's cell filled in."""
    write_notebooks(course)
    made = nbformat.read(course.notebooks / f"{FIRST.stem}.ipynb", 4)
    functions = [node for node in ast.parse(SOLVED).body if isinstance(node, ast.FunctionDef)]
    for cell in made.cells:
        for function in functions:
            if cell.source.startswith(f"def {function.name}("):
                cell.source = ast.unparse(function)
    return made


def execute(course, made):
    resources = {"metadata": {"path": course.notebooks}}
    NotebookClient(made, timeout=300, resources=resources).execute()
    return ["".join(out.get("text", "") for out in cell.get("outputs", [])) for cell in made.cells]


def test_each_notebook_is_valid_and_holds_exactly_its_stub(course):
    for lesson in course.lessons:
        made = nbformat.reads(notebook(course, lesson).decode(), 4)
        nbformat.validate(made)
        code = [cell.source for cell in made.cells if cell.cell_type == "code"]
        assert code.count(f"%check {lesson.name}") == 1
        python = ast.parse("\n".join(text for text in code if not text.startswith("%")))
        original = ast.parse(stub(course, lesson)).body[1:]
        assert list(map(ast.dump, python.body)) == list(map(ast.dump, original))
        assert notebook(course, lesson) == notebook(course, lesson)


def test_a_solved_notebook_checks_plots_and_is_handed_in(nncourse, tmp_path):
    course = student(tmp_path)
    made = solved_notebook(course)
    made.cells += [
        new_code_cell("%matplotlib inline\n!echo hello"),
        new_code_cell("%%time\nw, b, errors = train(np.eye(2), np.array([0, 1]), 0.1, 9)"),
    ]
    assert "All passed" in "".join(execute(course, made))
    outputs = [output for cell in made.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    made.cells.append(new_code_cell("while True:\n    train(no_such_name)"))
    nbformat.write(made, course.notebooks / f"{FIRST.stem}.ipynb")

    listed = nncourse("list", cwd=course.root).stdout
    assert "not started" not in listed
    result = json.loads(nncourse("check", "--json", cwd=course.root).stdout)
    assert result["score"] == result["max_score"]
    assert "has your edits" in nncourse("notebooks", cwd=course.root).stdout
    nncourse("report", cwd=course.root)
    page = (course.root / "report.html").read_text()
    assert "not started" not in page
    assert "data:image/png" in page

    # The module now has as many tasks written and is newer, but earns less.
    (course.exercises / FIRST.filename).write_text(SOLVED)
    append(course.exercises / FIRST.filename, WRONG_FIRES)
    assert "holds work too" in nncourse("check", cwd=course.root).stdout
    assert f"{result['score']}/{result['score']}" in nncourse("submit", cwd=course.root).stdout
    with zipfile.ZipFile(course.root / "submission.zip") as archive:
        assert archive.namelist() == [f"{FIRST.stem}.ipynb"]
    nncourse("reset", "1", cwd=course.root)
    assert "not started" in nncourse("list", cwd=course.root).stdout
    assert len(list(course.root.glob("backups/*/*/ex01*"))) == 2


def test_the_check_cell_grades_the_functions_as_last_run(tmp_path):
    course = student(tmp_path)
    made = solved_notebook(course)
    (course.notebooks / "my_maths.py").write_text(RIGHT_FIRES)
    cells = {
        "load": "%load_ext nncourse.student.kernel",
        "too soon": "%check perceptron",
        "unknown": "%check nonesuch",
        "solve": SOLVED.partition("if __name__")[0],
        "spoil": WRONG_FIRES,
        "failed": "%check perceptron",
        "hint": "%hint perceptron",
        "crash": "import os\ndef fires(*_):\n    os._exit(1)",
        "crashed": "%check perceptron",
        "mend": "from my_maths import fires",
        "passed": "%check perceptron",
        "again": "%check perceptron",
    }
    made.cells = list(map(new_code_cell, cells.values()))
    said = dict(zip(cells, execute(course, made), strict=True))
    assert "Run the cells above" in said["too soon"]
    assert "There is no lesson" in said["unknown"]
    assert "cell 5" in said["failed"]
    assert "Next: fires" in said["failed"]
    assert said["hint"].startswith("fires\n\nHint 1")
    assert "os._exit() ends the program" in said["crashed"]
    assert "All passed" in said["passed"]
    assert "All passed" in said["again"]
    stored = list(course.state.glob("verdicts/*/*.json"))
    assert len(stored) == 3, "the last check was not answered from the store"
