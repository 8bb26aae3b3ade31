"""An assignment's settings file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import read_text

FILENAME = "settings.toml"
UNTITLED = "Class results"
EXAMPLE = (
    "It takes `title`, `course`, `source` and `libraries`, then tables such as [lessons], "
    "[points.mnist] and [thresholds.mnist], with lines like `name = 40`."
)
T = TypeVar("T")


class Settings(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal[1] = 1
    title: str = UNTITLED  # of the assignment
    course: str = ""  # the title of the whole course
    source: str = ""  # where a notebook on Colab installs the course from: a pack, wheel or git URL
    libraries: list[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")]] = []  # beside the usual ones
    # The tables are by lesson name. In the inner ones, a task's name or a figure's.
    lessons: dict[str, Annotated[float, Meta(gt=0, le=1e6)]] = {}  # weights
    points: dict[str, dict[str, Annotated[float, Meta(ge=0, le=1e6)]]] = {}
    thresholds: dict[str, dict[str, Annotated[float, Meta(ge=-1e12, le=1e12)]]] = {}

    @classmethod
    def of(cls, course: Course, lesson: Lesson | None = None) -> "Settings":
        """Those that came with the lesson; or else those at the top of the course's folder."""
        if lesson and lesson.settings.exists():
            return cls._parse(lesson.settings)  # its other lessons may not be here
        path = course.root / FILENAME
        return cls.read(path, course) if path.exists() else cls()

    @classmethod
    def read(cls, path: Path, course: Course) -> "Settings":
        settings = cls._parse(path)
        settings.lessons = _by_name(settings.lessons, path, course)
        settings.points = _by_name(settings.points, path, course)
        settings.thresholds = _by_name(settings.thresholds, path, course)
        for name, points in settings.points.items():
            tasks = course.lesson(name).tasks
            for task in points.keys() - set(tasks):
                known = ", ".join(tasks)
                raise UsageError(f"{path}: {name} has no task {task!r}. Its tasks are: {known}.")
        for name, thresholds in settings.thresholds.items():
            for figure in thresholds:
                if not course.lesson(name).measures(figure):
                    raise UsageError(
                        f"{path}: {name} measures nothing called {figure!r}. "
                        "Use a name that its result shows after the word Measured."
                    )
        return settings

    @classmethod
    def _parse(cls, path: Path) -> "Settings":
        # TOML takes neither an old Mac's line ends nor the spaces that a web page's text has.
        text = "\n".join(read_text(path).replace("\xa0", " ").splitlines())
        try:
            return msgspec.convert(tomllib.loads(text), cls, strict=False)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise UsageError(f"{path}: {error}. {EXAMPLE}") from error

    def select(self, course: Course, given: list[str] | None) -> list[Lesson]:
        lessons = course.select(given or list(self.lessons))
        for lesson in lessons:
            if self.lessons and lesson.name not in self.lessons:
                raise UsageError(f"The settings give {lesson.name} no weight. Add it to [lessons].")
        return lessons

    def rules(self, lesson: str) -> tuple[Any, ...]:
        """All of the settings that a verdict on this lesson depends on."""
        return self.libraries, self.points.get(lesson, {}), self.thresholds.get(lesson, {})

    def to_toml(self, lesson: Lesson) -> bytes:
        """What a student needs for one lesson. Comments and other lessons' rules stay behind."""

        def lines(table: dict[str, Any]) -> list[bytes]:  # JSON's strings and lists are TOML's too
            return [b" = ".join(map(msgspec.json.encode, pair)) for pair in table.items()]

        top: dict[str, Any] = {"title": self.title, "course": self.course, "source": self.source}
        top["libraries"] = self.libraries
        text = [*lines(top), b"[lessons]", *lines(self.lessons)]
        for name, tables in (("points", self.points), ("thresholds", self.thresholds)):
            text += [f"[{name}.{lesson.name}]".encode(), *lines(tables.get(lesson.name, {}))]
        return b"\n".join(text) + b"\n"


def course_title(course: Course) -> str:
    """The instructor's title for the course; else that of its latest assignment; else nothing."""
    found = [Settings.of(course, lesson) for lesson in reversed(course.lessons)]
    titles = [each.course for each in found] + [each.title for each in found]
    return next((title for title in titles if title not in ("", UNTITLED)), "")


def _by_name(table: dict[str, T], path: Path, course: Course) -> dict[str, T]:
    named = {course.lesson(given).name: value for given, value in table.items()}
    if len(named) < len(table):
        raise UsageError(f"{path} lists a lesson twice. Keep one line for each.")
    return named
