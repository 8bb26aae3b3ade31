"""init and release: what an instructor gives to students."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nncourse.cli.grade import Lessons
from nncourse.cli.student import checked_out
from nncourse.course import Course, Lesson
from nncourse.errors import UsageError

if TYPE_CHECKING:
    from nncourse.settings import Settings

SettingsFile = Annotated[
    Path | None, Option(metavar="FILE", help="Lessons, weights, points and thresholds.")
]


def _chosen(
    course: Course, names: list[str] | None, path: Path | None
) -> "tuple[list[Lesson], Settings | None]":
    from nncourse.authoring.drafting import expect_sound_checks, loose_ends
    from nncourse.settings import Settings

    settings = Settings.read(path, course) if path else None
    lessons = (settings or Settings.of(course)).select(course, names)
    course.verify_hidden()
    expect_sound_checks(course, lessons)
    for note in loose_ends(course, lessons):
        print(f"Note: {note}", file=sys.stderr)
    return lessons, settings


def init(
    directory: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
    lesson: Lessons = None,
    settings: SettingsFile = None,
) -> None:
    """Make a student's folder: exercises, checks, data and the grader, but no solutions."""
    from nncourse.student import folder

    course = Course.find()
    folder.create(course, directory, *_chosen(course, lesson, settings))
    print(f"Made {directory}. To start, go there and run `python3 course.py`, or `make`.")


def release(
    out: Annotated[Path, Option(metavar="PACK.zip", help="The pack to write.")],
    lesson: Lessons = None,
    settings: SettingsFile = None,
    withdraw: Annotated[
        list[str] | None, Option(help="A lesson to take back. Students keep their work on it.")
    ] = None,
) -> None:
    """Make a pack of new or corrected lessons, which students take in with `update`."""
    from nncourse.files import write_atomically
    from nncourse.handout.packs import pack, zipped

    course = Course.find()
    checked_out(out, ".zip")
    withdrawn = course.select(withdraw) if withdraw else []
    is_only_withdrawal = withdraw and not (lesson or settings)
    lessons, given = ([], None) if is_only_withdrawal else _chosen(course, lesson, settings)
    if set(lessons) & set(withdrawn):
        raise UsageError("A pack cannot both bring a lesson and withdraw it.")
    write_atomically(out, content := zipped(pack(course, lessons, given, withdrawn)))
    names = [each.name for each in lessons] + [f"{each.name} (withdrawn)" for each in withdrawn]
    print(f"Wrote {out} ({len(content) / 1e6:.1f} MB): {', '.join(names)}.")
    print(f"Students run: python3 course.py update {out.name}")


COMMANDS = [init, release]
