"""One page that shows a student's progress, failures, curves and pictures."""

import base64
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nncourse import plots
from nncourse.course import Course, Lesson
from nncourse.output import html, terminal
from nncourse.results import LessonResult, Result
from nncourse.settings import course_title

WIDTH, HEIGHT = 300, 150  # of a chart's plotting area


class Band(msgspec.Struct):
    low: list[float] = []
    high: list[float] = []


@dataclass
class Chart:
    """A student's curve, over the band that correct solutions fall in."""

    name: str
    values: list[float]
    band: Band

    def __post_init__(self) -> None:
        drawn = self.values + self.band.low + self.band.high
        self.bottom, self.top = min(drawn), max(drawn)
        self.length = max(len(self.values), len(self.band.low))
        # A loss that falls a long way would otherwise hide its band along the axis.
        self.is_logarithmic = 0 < 5 * self.bottom < self.top

    def points(self, values: Sequence[float]) -> list[str]:
        scale: Callable[[float], float] = math.log if self.is_logarithmic else float
        top, bottom = scale(self.top), scale(self.bottom)
        across, down = WIDTH / (self.length - 1), HEIGHT / (top - bottom or 1)
        return [f"{at * across:.1f},{(top - scale(v)) * down:.1f}" for at, v in enumerate(values)]


@dataclass
class Chapter:
    lesson: Lesson
    result: LessonResult  # without its curves, which the charts show
    charts: list[Chart]
    pictures: dict[str, str]  # each PNG's name, and its content in base64

    @property
    def is_started(self) -> bool:
        return any(task.status != "todo" for task in self.result.tasks)


def page(course: Course, results: dict[Lesson, LessonResult]) -> bytes:
    chapters = [
        Chapter(
            lesson,
            _for_the_page(result),
            _charts(lesson, result),
            _pictures(course, lesson),
        )
        for lesson, result in results.items()
    ]
    total = Result.of(list(results.values()), seed=0)
    size = {"width": WIDTH, "height": HEIGHT}
    return html.render(
        "report.html",
        chapters=chapters,
        total=total,
        course_title=course_title(course),
        command=terminal.command,
        **size,
    )


def _for_the_page(result: LessonResult) -> LessonResult:
    """Curves become charts. Only the next task says how to begin, or the page is full of that."""
    tasks = [
        replace(task, message="", location="")
        if task.status == "todo" and task is not result.next_task
        else task
        for task in result.tasks
    ]
    return replace(result, tasks=tasks, curves={})


def _charts(lesson: Lesson, result: LessonResult) -> list[Chart]:
    try:
        bands = msgspec.json.decode(lesson.bands.read_bytes(), type=dict[str, Band])
    except (OSError, ValueError):
        bands = {}
    curves = {name: values for name, values in result.curves.items() if len(values) > 1}
    return [Chart(name, values, bands.get(name, Band())) for name, values in curves.items()]


def _pictures(course: Course, lesson: Lesson) -> dict[str, str]:
    """A picture is saved under the folder where the lesson ran. Of namesakes, the latest."""
    folders = (Path.cwd(), course.root, course.exercises, course.notebooks)
    pattern = f"{plots.FOLDER}/{lesson.stem.partition('_')[0]}_*.png"
    paths = {path for folder in folders for path in folder.glob(pattern)}
    oldest_first = sorted(paths, key=lambda path: path.stat().st_mtime)
    return {path.stem: base64.b64encode(path.read_bytes()).decode() for path in oldest_first}
