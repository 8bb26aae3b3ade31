"""Commands for those who write lessons. They need `solutions/`."""

from enum import StrEnum
from typing import Annotated

from typer import Exit, Option

from nncourse.cli.lessons import LessonNames
from nncourse.course import Course


def stubs(names: LessonNames = None) -> None:
    """Write exercises/ from solutions/. A file that was edited is never overwritten."""
    from nncourse.handout.delivery import deliver, describe
    from nncourse.handout.stubs import stub

    course = Course.find()
    files = {lesson.filename: stub(course, lesson) for lesson in course.select(names)}
    print("\n".join(describe(deliver(course.exercises, files))) or "The stubs are up to date.")


class Part(StrEnum):
    VARIANTS = "variants"
    MUTANTS = "mutants"
    SEEDS = "seeds"


def calibrate(
    names: LessonNames = None,
    part: Annotated[list[Part] | None, Option(help="All three, if none.")] = None,
    seeds: Annotated[int, Option(min=1, help="Seeds for each optimizer.")] = 30,
    stock: Annotated[int, Option(min=0, help="Further seeds on stock fit.")] = 1,
    jobs: Annotated[int | None, Option(min=1, help="All cores, if not given.")] = None,
) -> None:
    """Try the checks on wrong answers, unusual right ones, mutants and many seeds."""
    from nncourse.authoring.calibrate import Calibration
    from nncourse.authoring.record import tables
    from nncourse.authoring.trials import Trials
    from nncourse.output.terminal import progress

    course = Course.find()
    lessons, is_sound = course.select(names), True
    with Trials(course, jobs) as trials:
        for lesson in lessons:
            for chosen in part or Part:
                with progress(lesson.name) as show:
                    calibration = Calibration(lesson, trials, show)
                    arguments = (seeds, stock) if chosen is Part.SEEDS else ()
                    problems = getattr(calibration, chosen)(*arguments)
                calibration.record.save(course, lesson)
                for problem in problems:
                    is_sound = False
                    print(f"{lesson.name}: {problem}", flush=True)
    print(tables(course, lessons))
    raise Exit(0 if is_sound else 1)


COMMANDS = [stubs, calibrate]
