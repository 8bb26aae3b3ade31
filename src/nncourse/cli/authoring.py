"""Commands for those who write lessons. They need `solutions/`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Context, Exit, Option

from nncourse.cli.lessons import LessonNames
from nncourse.course import Course

MAKE_TARGETS = ("help", "demo", "test", "lint", "bench", "figures", "jupyter")


def new(context: Context, name: Annotated[str, Argument(help="A word, such as plants.")]) -> None:
    """Write a small lesson that already passes, for you to turn into your own."""
    from nncourse.authoring.drafting import new_lesson
    from nncourse.output.terminal import shown_path

    taken = {*getattr(context.find_root().command, "commands", ()), *MAKE_TARGETS}
    for path in new_lesson(Course.find(), name, taken):
        print(f"Wrote {shown_path(path)}")
    print("docs/adding-lessons.md says what to do next.")


def stubs(names: LessonNames = None) -> None:
    """Write exercises/ from solutions/. A file that was edited is never overwritten."""
    from nncourse.authoring.drafting import loose_ends
    from nncourse.handout.delivery import deliver, describe
    from nncourse.handout.stubs import stub

    course = Course.find()
    files = {lesson.filename: stub(course, lesson) for lesson in course.select(names)}
    print("\n".join(describe(deliver(course.exercises, files))) or "The stubs are up to date.")
    for note in loose_ends(course, course.select(names)):
        print(f"Note: {note}")


class Part(StrEnum):
    VARIANTS = "variants"
    MUTANTS = "mutants"
    SEEDS = "seeds"


def calibrate(
    names: LessonNames = None,
    part: Annotated[list[Part] | None, Option(help="All three, if none.")] = None,
    seeds: Annotated[int, Option(min=1, help="Seeds for each optimizer.")] = 50,
    stock: Annotated[int, Option(min=0, help="Further seeds on stock fit.")] = 1,
    jobs: Annotated[int | None, Option(min=1, help="All cores, if not given.")] = None,
) -> None:
    """Try the checks on wrong answers, unusual right ones, mutants and many seeds."""
    from nncourse.authoring.calibrate import Calibration
    from nncourse.authoring.record import outdated, tables, update_page
    from nncourse.authoring.trials import Trials
    from nncourse.output.terminal import progress

    course = Course.find()
    lessons, is_sound = course.select(names), True
    course.verify_hidden()
    with Trials(course, jobs) as trials:
        for lesson in lessons:
            for chosen in part or Part:
                with progress(lesson.name) as show:
                    calibration = Calibration(lesson, trials, show)
                    arguments = (seeds, stock) if chosen is Part.SEEDS else ()
                    problems = getattr(calibration, chosen)(*arguments)
                calibration.record.save(course, lesson)
                update_page(course)
                for problem in problems:
                    is_sound = False
                    print(f"{lesson.name}: {problem}", flush=True)
    print(tables(course, lessons))
    for note in filter(None, (outdated(course, lesson) for lesson in lessons)):
        print(f"Note: {note}")
    raise Exit(0 if is_sound else 1)


COMMANDS = [new, stubs, calibrate]
