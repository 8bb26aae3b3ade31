"""An assignment's settings file."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from nncourse.course import Course, Lesson
from nncourse.errors import UsageError
from nncourse.files import read_text

FILENAME = "settings.toml"
ModuleName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_]\w*$")]


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1] = 1
    title: str = "Class results"
    lessons: dict[str, Annotated[float, msgspec.Meta(gt=0, le=1e6)]] = {}  # weights, by name
    libraries: list[ModuleName] = []  # that answers may import, beside the usual ones

    @classmethod
    def of(cls, course: Course) -> "Settings":
        """The settings at the top of the course's folder, if there are any."""
        path = course.root / FILENAME
        return cls.read(path, course) if path.exists() else cls()

    @classmethod
    def read(cls, path: Path, course: Course) -> "Settings":
        try:
            settings = msgspec.convert(tomllib.loads(read_text(path)), cls, strict=False)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise UsageError(
                f"{path}: {error}. It takes a `title`, and under [lessons] lines like `name = 40`."
            ) from error
        weights = {course.lesson(given).name: weight for given, weight in settings.lessons.items()}
        if len(weights) < len(settings.lessons):
            raise UsageError(f"{path} lists a lesson twice. Keep one line for each.")
        return msgspec.structs.replace(settings, lessons=weights)

    def select(self, course: Course, given: list[str] | None) -> list[Lesson]:
        lessons = course.select(given or list(self.lessons))
        for lesson in lessons:
            if self.lessons and lesson.name not in self.lessons:
                raise UsageError(f"The settings give {lesson.name} no weight. Add it to [lessons].")
        return lessons
