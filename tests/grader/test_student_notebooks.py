"""Notebooks, in a real kernel."""

import ast
import json
import zipfile

import nbformat
from jupyter_client import KernelManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell
from students import FIRST, RIGHT_FIRES, SOLVED, WRONG_FIRES, append, instructor, student
from test_student_install import OFFLINE, borrowing_environment

from nncourse.handout.notebooks import notebook, write_notebooks
from nncourse.handout.stubs import stub
from nncourse.reading.answer import read_statements

LOAD, DEFINE = "%load_ext nncourse.student.kernel", SOLVED.partition("if __name__")[0]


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
    return ["".join(map(as_text, cell.get("outputs", []))) for cell in made.cells]


def as_text(output):
    return output.get("text") or output.get("data", {}).get("text/plain", "") + "\n"


def test_each_notebook_is_valid_and_holds_exactly_its_stub(course):
    for lesson in course.lessons:
        made = nbformat.reads(notebook(course, lesson).decode(), 4)
        nbformat.validate(made)
        code = [cell.source for cell in made.cells if cell.cell_type == "code"]
        assert code.count(f"%check {lesson.name}") == 1
        python = ast.parse("\n".join(text for text in code if not text.startswith("%")))
        original = ast.parse(stub(course, lesson)).body[1:]
        assert list(map(ast.dump, python.body)) == list(map(ast.dump, original))
        assert all(f"%check {lesson.name} {task}" in code for task in lesson.tasks)
        prose = "\n".join(cell.source for cell in made.cells if cell.cell_type == "markdown")
        assert "`make " not in prose and ".py" not in prose
        assert notebook(course, lesson) == notebook(course, lesson)


def test_a_comment_may_begin_with_a_list_of_steps_for_a_terminal(tmp_path):
    course = instructor(tmp_path)
    append(course.solutions / FIRST.filename, "A = 1\n# 1. Type `make check`.\n#\n# That is all.")
    assert nbformat.reads(notebook(course, FIRST).decode(), 4).cells[-1].source == "That is all."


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
        "load": LOAD,
        "too soon": "%check perceptron",
        "unknown": "%check nonesuch",
        "solve": DEFINE,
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


def said_by(course, **cells):
    course.notebooks.mkdir()
    made = nbformat.v4.new_notebook(cells=list(map(new_code_cell, cells.values())))
    return dict(zip(cells, execute(course, made), strict=True))


def test_advice_fits_what_has_been_run(tmp_path):
    course = student(tmp_path)
    interrupt = "import threading, _thread\nthreading.Timer(1, _thread.interrupt_main).start()"
    said = said_by(
        course,
        load=LOAD,
        first=RIGHT_FIRES,
        early="%check",
        one="%check fires",
        bad="get_ipython().run_cell('def predict(:', store_history=True); None",
        solve=DEFINE,
        many=f"for _ in range(90): get_ipython().run_cell({DEFINE!r}, store_history=True)",
        passed="%check",
        hint="%hint",
        slow="def fires(*_):\n    while True: pass",
        stopped=f"{interrupt}\n%check",
    )
    assert "Run the cell that defines predict" in said["early"]
    assert "passed" in said["one"] and "predict" not in said["one"]
    assert "All passed" in said["passed"] and "SyntaxError" not in said["passed"]
    assert said["hint"].startswith("All passed")
    assert said["stopped"].strip() == "Stopped before the end, so there is no verdict."


def test_a_check_counts_in_list_and_warns_if_the_saved_file_earns_less(nncourse, tmp_path):
    course = student(tmp_path)
    made, path = solved_notebook(course), course.notebooks / f"{FIRST.stem}.ipynb"
    made.cells = made.cells[: [cell.source for cell in made.cells].index("%check perceptron") + 1]
    assert "Save the notebook" in execute(course, made)[-1]
    nbformat.write(made, path)
    assert " done" in nncourse("list", cwd=course.root).stdout

    older = nbformat.v4.new_notebook(cells=[*made.cells, new_code_cell(WRONG_FIRES)])
    older.cells[-1].execution_count = 77
    path.unlink()
    nbformat.write(older, course.notebooks / "Copy of my work.ipynb")
    assert "the saved notebook earns only 10" in execute(course, made)[-1]
    assert "Copy of my work.ipynb, cell 77" in nncourse("check", cwd=course.root).stdout


def test_a_check_counts_in_list_though_questions_and_the_script_were_never_run(nncourse, tmp_path):
    course = student(tmp_path)
    made = nbformat.reads(notebook(course, FIRST).decode(), 4)
    mentions_the_script = RIGHT_FIRES.replace(":", ":  # see main", 1)
    others = {*FIRST.tasks} - {"fires", *FIRST.kinds}
    rest = [s.code for s in read_statements("", DEFINE.encode()) if others & {*s.names}]
    work = "\n".join(["import numpy as np", mentions_the_script, *rest])
    assert "All passed" in said_by(course, load=LOAD, work=work, check="%check")["check"]
    made.cells.append(new_code_cell(work))
    nbformat.write(made, course.notebooks / f"{FIRST.stem}.ipynb")
    assert " done" in nncourse("list", cwd=course.root).stdout


def test_run_all_on_an_unfinished_lesson_says_what_is_left(tmp_path):
    course = student(tmp_path)
    made = nbformat.reads(notebook(course, FIRST).decode(), 4)
    course.notebooks.mkdir()
    assert "needs fires. Write that next" in "".join(execute(course, made))
    outputs = [output for cell in made.cells for output in cell.get("outputs", [])]
    assert not any("image/png" in output.get("data", {}) for output in outputs)


def test_run_runs_a_notebooks_work_and_draws_what_it_can(nncourse, tmp_path):
    course = student(tmp_path)
    made = solved_notebook(course)
    made.cells = [cell for cell in made.cells if not cell.source.startswith("def fires")]
    made.cells.insert(0, new_code_cell("def fires(*_):\n    raise NotImplementedError"))
    nbformat.write(made, course.notebooks / f"{FIRST.stem}.ipynb")
    done = nncourse("run", "1", cwd=course.root)
    assert done.returncode == 1 and "needs fires" in done.stderr
    assert "ex01_gates.png" in done.stdout and "one_input" not in done.stdout


def test_a_notebook_installs_the_course_from_a_pack_where_it_is_missing(nncourse, tmp_path):
    theirs, colab = instructor(tmp_path / "instructor").root, tmp_path / "content"
    settings = f"source = '{(theirs / 'a.zip').as_uri()}'\n[points.perceptron]\nfires = 90"
    (theirs / "week.toml").write_text(settings)
    nncourse("release", "--settings", "week.toml", "--out", "a.zip", cwd=theirs, check=True)
    nncourse("notebooks", "--settings", "week.toml", cwd=theirs, check=True)
    made = nbformat.read(theirs / f"notebooks/{FIRST.stem}.ipynb", 4)
    made.cells[2:] = map(new_code_cell, [DEFINE, "%check"])
    python = borrowing_environment(colab / "environment")
    manager = KernelManager()
    manager.kernel_spec.argv[0] = str(python)
    manager.start_kernel(cwd=str(colab), env=OFFLINE)
    try:
        NotebookClient(made, km=manager, timeout=300).execute()
    finally:
        manager.shutdown_kernel(now=True)
    assert "100/100" in "".join(map(as_text, made.cells[-1].outputs))


def test_a_check_can_take_the_seed_from_an_instructors_feedback(tmp_path):
    course = student(tmp_path)
    wrong = "def predict(weights, bias, x): return x[:, 0]"
    cells = [LOAD, DEFINE, wrong]
    cells += [f"%check {FIRST.name} predict --seed {seed}" for seed in (0, 41)] + ["%check predict"]
    made = nbformat.v4.new_notebook(cells=list(map(new_code_cell, cells)))
    course.notebooks.mkdir()
    usual, seeded, plain = (text.partition("✗")[2] for text in execute(course, made)[-3:])
    assert usual == plain != seeded
