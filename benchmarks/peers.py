"""Have nbgrader and otter-grader mark one notebook that does the same training as our checks."""

import json
import os
import site
import subprocess
import sys
from pathlib import Path

import nbformat
from measure import Cost, measured
from nbformat.v4 import new_code_cell, new_notebook

from nncourse.course import Course

PEERS = ["nbgrader==0.9.6", "otter-grader==7.0.0"]
# Only the full training and a threshold: none of our cheap checks or tiny fits.
WORK = {
    "mnist": """
(x, y), (x_test, y_test) = datasets.load_mnist_rows()
model = build_model()
train(model, x[:55000], y[:55000], x[55000:], y[55000:])
mnist_ok = np.mean(np.argmax(model(x_test), 1) == y_test.argmax(1)) > 0.965
""",
    "imdb": """
(x, y), (x_test, y_test) = datasets.load_imdb_vectors()
train(build_model(10000), x[5000:], y[5000:], x[:5000], y[:5000], 20)
imdb_ok = np.mean((np.ravel(train_final(x, y, 4)(x_test)) > 0.5) == y_test) > 0.8
""",
    "boston": """
(x, y), (x_test, y_test) = datasets.load_boston()
cross_validate(x, y, 4, 100)
x, x_test = standardize(x, x_test)
boston_ok = np.abs(np.ravel(train_final(x, y, 100)(x_test)) - y_test).mean() < 3.6
""",
}


class Peers:
    def __init__(self, course: Course, folder: Path) -> None:
        self.course, self.folder = course, folder
        home = course.root / ".venv-peers"
        self.bin = home / "bin"
        if not (self.bin / "otter").exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            subprocess.run([self.bin / "pip", "install", "--quiet", *PEERS], check=True)
        # They train on the very TensorFlow that we do.
        [packages] = home.glob("lib/*/site-packages")
        ours = site.getsitepackages()[0]
        (packages / "course.pth").write_text(f"import site; site.addsitedir({ours!r})\n")

    def nbgrader(self) -> Cost:
        (self.folder / "nbgrader_config.py").write_text(
            'c.CourseDirectory.course_id = "course"\nc.ExecutePreprocessor.timeout = 1200\n'
        )
        for place in ("source/work", "submitted/ada/work"):
            self._write_notebook(self.folder / place / "work.ipynb", with_tests=True)
        self._run("nbgrader", "generate_assignment", "work")
        with measured() as cost:
            self._run("nbgrader", "autograde", "work")
        self._run("nbgrader", "export")
        assert (self.folder / "grades.csv").read_text().strip().endswith("3.0,3.0")
        return cost

    def otter(self) -> Cost:
        self._write_notebook(self.folder / "work.ipynb", with_tests=False)
        (self.folder / "tests").mkdir()
        for name in WORK:
            case = {"code": f">>> bool({name}_ok)\nTrue"}
            test = {"name": name, "points": 1, "suites": [{"type": "doctest", "cases": [case]}]}
            (self.folder / f"tests/{name}.py").write_text(f"OK_FORMAT = True\ntest = {test!r}\n")
        self._run("otter", "generate", "--no-requirements", "work.ipynb")
        with measured() as cost:
            self._run("otter", "run", "--autograder", "autograder.zip", "work.ipynb")
        results = json.loads((self.folder / "results.json").read_text())
        assert sum(test.get("score", 0) for test in results["tests"]) == 3
        return cost

    def _write_notebook(self, path: Path, with_tests: bool) -> None:
        cells = []
        for name, work in WORK.items():
            source = (self.course.solutions / self.course.lesson(name).filename).read_text()
            source = source.partition('if __name__ == "__main__"')[0].replace(" SOLUTION", "")
            cells += [new_code_cell(source), new_code_cell(work)]
            if with_tests:
                marks = {"grade": True, "grade_id": name, "points": 1, "solution": False}
                marks |= {"locked": True, "schema_version": 3}
                cells.append(new_code_cell(f"assert {name}_ok", metadata={"nbgrader": marks}))
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)

    def _run(self, program: str, *arguments: str) -> None:
        path = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}
        run = subprocess.run(
            [self.bin / program, *arguments],
            cwd=self.folder,
            env=os.environ | path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stderr
