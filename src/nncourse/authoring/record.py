"""What calibration found, kept in solutions/calibration/ and shown as Markdown tables."""

import ast
import hashlib
import math
from pathlib import Path
from statistics import median

import msgspec
from msgspec import Struct

from nncourse.course import Course, Lesson
from nncourse.files import read_text, write_atomically


class Figure(Struct):
    threshold: float
    higher_is_better: bool
    values: list[float]


class Seeds(Struct):
    runs: int
    on_stock_fit: int
    missed_first_try: int
    failed: int
    figures: dict[str, Figure]
    digest: str = ""  # of the lesson's code as it then was, as in the other parts


class Variants(Struct):
    wrong: int
    right: int
    misjudged: int
    missed_figures: dict[str, list[float]]  # of wrong variants that only training shows up
    digest: str = ""


class Mutants(Struct):
    made: int
    survived: int
    unexplained: int
    digest: str = ""


class Record(Struct):
    seeds: Seeds | None = None
    variants: Variants | None = None
    mutants: Mutants | None = None

    @classmethod
    def load(cls, course: Course, lesson: Lesson) -> "Record":
        path = _path(course, lesson)
        return msgspec.json.decode(path.read_bytes(), type=cls) if path.is_file() else cls()

    def save(self, course: Course, lesson: Lesson) -> None:
        write_atomically(_path(course, lesson), msgspec.json.encode(self) + b"\n")


def _path(course: Course, lesson: Lesson) -> Path:
    return course.solutions / "calibration" / f"{lesson.stem}.json"


def code_digest(course: Course, lesson: Lesson) -> str:
    """Covers what the solution and the checks do, but not their prose, on any version of Python."""
    words: list[object] = []
    paths = [course.solutions / lesson.filename, lesson.checks, lesson.probes, lesson.hidden_checks]
    for path in (path for path in paths if path.is_file()):
        for node in ast.walk(ast.parse(path.read_bytes())):
            leaves = [v for _, v in ast.iter_fields(node) if isinstance(v, str | int | float)]
            if not any(" " in leaf or not leaf for leaf in leaves if isinstance(leaf, str)):
                words += [type(node).__name__, *leaves]
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:16]


def outdated(course: Course, lesson: Lesson) -> str:
    """A message if the lesson's code has changed since a part of its calibration was run."""
    record, digest = Record.load(course, lesson), code_digest(course, lesson)
    parts = msgspec.structs.asdict(record).items()
    if not (stale := [name for name, part in parts if part and part.digest != digest]):
        return ""
    bands = ", so its bands may be wrong too" if "seeds" in stale and lesson.bands.exists() else ""
    return (
        f"{lesson.name} has changed since it was calibrated ({', '.join(stale)}){bands}. "
        f"Run `nncourse calibrate {lesson.name}`."
    )


def upper_bound(failures: int, runs: int, confidence: float = 0.95) -> float:
    """The highest failure rate that the sample does not rule out (Clopper and Pearson)."""
    low, high = 0.0, 1.0
    for _ in range(40):
        rate = (low + high) / 2
        chance = sum(
            math.comb(runs, k) * rate**k * (1 - rate) ** (runs - k) for k in range(failures + 1)
        )
        low, high = (rate, high) if chance > 1 - confidence else (low, rate)
    return high


def tables(course: Course, lessons: list[Lesson]) -> str:
    answers = ["Lesson|Wrong variants|Right variants|Misjudged|Mutants|Survived|Unexplained"]
    runs = ["Lesson|Runs|On stock `fit`|Missed a first try|Failed|Failure rate, 95% bound"]
    figures = ["Lesson|Figure|Threshold|Median|Worst correct|Margin|Best wrong|Its gap"]
    for lesson in lessons:
        record = Record.load(course, lesson)
        if (v := record.variants) and (m := record.mutants):
            counts = (v.wrong, v.right, v.misjudged, m.made, m.survived, m.unexplained)
            answers.append("|".join(map(str, (lesson.name, *counts))))
        if not (seeds := record.seeds):
            continue
        bound = f"{upper_bound(seeds.failed, seeds.runs):.1%}"
        outcome = (seeds.runs, seeds.on_stock_fit, seeds.missed_first_try, seeds.failed, bound)
        runs.append("|".join(map(str, (lesson.name, *outcome))))
        for name, figure in seeds.figures.items():
            wrong = record.variants.missed_figures.get(name, []) if record.variants else []
            figures.append(f"{lesson.name}|{name}|{_spread(figure, wrong)}")
    return "\n\n".join(_table(rows) for rows in (answers, runs, figures) if len(rows) > 1)


def update_page(course: Course) -> None:
    """Rewrite the tables of docs/calibration.md, if the course has it. Its opening text stays."""
    if (path := course.root / "docs/calibration.md").is_file():
        write_atomically(path, page(course, read_text(path)).encode())


def page(course: Course, text: str) -> str:
    opening = text.partition("\n| ")[0].rstrip()
    return f"{opening}\n\n{tables(course, course.lessons)}\n"


def _spread(figure: Figure, wrong: list[float]) -> str:
    sign, bound = (1, "≥") if figure.higher_is_better else (-1, "≤")
    worst = min(figure.values, key=lambda value: sign * value)
    cells = [median(figure.values), worst, sign * (worst - figure.threshold)]
    if wrong:
        best = max(wrong, key=lambda value: sign * value)
        cells += [best, sign * (figure.threshold - best)]
    shown = [f"{bound} {figure.threshold:g}", *(f"{cell:.4g}" for cell in cells)]
    return "|".join(shown + ["none"] * (6 - len(shown)))


def _table(rows: list[str]) -> str:
    rule = "|".join(["---"] * (rows[0].count("|") + 1))
    return "\n".join(f"| {row.replace('|', ' | ')} |" for row in [rows[0], rule, *rows[1:]])
