"""Features on inputs far larger than the lessons' own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from measure import Cost, Rows, measured, table
from saves import COURSE, in_notebook, solution

from nncourse.student.folder import create

SCRATCH = [
    "a{n} = np.arange({n} + 1) ** 2\nprint(a{n}.mean())",
    "%time np.linalg.inv(np.eye(3) * ({n} + 1))",
    "def try{n}(x):\n    return x + {n}\ntry{n}(2)",
    "for step in range(2000):\n    total = np.tanh(step / ({n} + 1))",
]
# Nearly all that each budget allows, spent where it costs most time.
LARGEST = {
    "convnet": """
def design(images, labels):
    model = keras.Sequential([keras.Input((28, 28, 1))])
    for _ in range(4):
        model.add(layers.Conv2D(32, 3, padding="same", activation="relu"))
    model.add(layers.GlobalMaxPooling2D())
    model.add(layers.Dense(10, activation="softmax"))
    model.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy")
    model.fit(images, labels, epochs=3, verbose=0)
    return model
""",
    "flights": """
def trained_network(x, y):
    hidden = [layers.Dense(units, "relu") for units in (112, 192, 128)]
    model = keras.Sequential([keras.Input(x.shape[1:]), *hidden, layers.Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy")
    model.fit(x, y, epochs=2_000_000 // len(x), batch_size=32, verbose=0)
    return model
""",
}


def run(folder: Path, *arguments: object) -> tuple[Cost, str]:
    command = [sys.executable, "-m", "nncourse", *map(str, arguments)]
    with measured(memory=True) as cost:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    return cost, done.stdout


def scratch_cells(folder: Path) -> Rows:
    lesson = COURSE.lesson("backprop")
    for count in (0, 300):
        cells = [solution(lesson), *(SCRATCH[n % 4].format(n=n) for n in range(count))]
        edits = [f"def experiment(): return {number}" for number in range(2)]
        yield f"`%check` after {count} scratch cells", in_notebook(folder, lesson, cells, edits)[1]
        path = folder / "mine.ipynb"
        nbformat.write(
            nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]), path
        )
        cost, said = run(folder, "check", lesson.name, "--no-cache")
        assert "All passed" in said, said
        path.unlink()
        yield f"`check` on a notebook with {count} scratch cells", cost.wall


def largest_designs(folder: Path) -> Rows:
    for name, design in LARGEST.items():
        lesson = COURSE.lesson(name)
        (folder / "exercises" / lesson.filename).write_text(solution(lesson) + design)
        cost, said = run(folder, "check", name, "--json")
        [result] = json.loads(said)["lessons"]
        assert result["measurements"], said
        yield f"`check {name}` with the whole budget ({cost.megabytes:.0f} MB)", cost.wall


def long_update(folder: Path) -> Rows:
    lesson, newer = COURSE.lesson("backprop"), folder.with_name("newer")
    for count in (0, 1000):
        shutil.rmtree(newer, ignore_errors=True)
        shutil.copytree(COURSE.root, newer, ignore=shutil.ignore_patterns(".venv*", ".git"))
        corrected = newer / "solutions" / lesson.filename
        corrected.write_text(corrected.read_text().replace('"""', f'"""Correction {count}. ', 1))
        run(newer, "stubs")
        run(newer, "release", "--lesson", lesson.name, "--out", "pack.zip")
        path = folder / "exercises" / lesson.filename
        own = "".join(f"\n\ndef own{n}(x):\n    y = x + {n}\n    return y\n" for n in range(count))
        path.write_text(path.read_text().replace("raise NotImplementedError", "return 0") + own)
        cost, said = run(folder, "update", newer / "pack.zip")
        assert f"Correction {count}." in path.read_text(), said
        yield f"`update` on a file of {len(path.read_text().splitlines()):,} lines", cost.wall


def large_inputs(scratch: Path) -> None:
    create(COURSE, folder := scratch / "student")
    parts = (scratch_cells, long_update, largest_designs)
    table("Feature | Seconds", (row for part in parts for row in part(folder)))
