"""grade and gradescope: mark a whole class."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

Lessons = Annotated[
    list[str] | None, Option(help="A lesson; repeat for more. Default: the settings', or all.")
]


def grade(
    submissions: Annotated[
        Path, Argument(help="A platform's download, or a folder with a folder or zip per student.")
    ],
    out: Annotated[Path, Option(help="Where results go. A rerun resumes.")] = Path("graded"),
    lesson: Lessons = None,
    settings: Annotated[
        Path | None, Option(help="Lessons and weights. Default: those that OUT remembers.")
    ] = None,
    gradebook: Annotated[
        Path | None, Option(help="Your Canvas gradebook or Moodle worksheet, to fill in a copy.")
    ] = None,
    column: Annotated[str | None, Option(help="The gradebook's column for the marks.")] = None,
    maximum: Annotated[
        float | None, Option(min=0.01, help="That column's maximum, if the gradebook has none.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, max=2**31 - 1, help="Draws the checks' inputs. Default: random, then kept."),
    ] = None,
    jobs: Annotated[
        int | None,
        Option(min=1, help="Answers graded at once. Default: as cores and memory allow."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Grade on the workers of this Dask scheduler.")
    ] = None,
    no_sandbox: Annotated[
        bool, Option("--no-sandbox", help="Run students' code with all of your own access.")
    ] = False,
) -> None:
    """Grade a class, and write marks, feedback pages and a file to upload."""
    from nncourse.classroom.folder import OutputFolder
    from nncourse.classroom.grading import ClassRun
    from nncourse.classroom.summary import summary
    from nncourse.course import Course

    run = ClassRun(
        course=Course.find(),
        download=submissions.expanduser(),  # not every shell expands `SUBMISSIONS=~/...`
        folder=OutputFolder(out),
        lessons=lesson,
        settings=settings,
        gradebook=gradebook,
        column=column,
        maximum=maximum,
        seed=seed,
        sandboxed=not no_sandbox,
        jobs=jobs,
        scheduler=scheduler,
        track=_show_progress,
    )
    report = run.run()
    print(summary(report))
    if any(row.status == "ungraded" and row.mark is None for row in report.overview.rows):
        raise Exit(1)


def _show_progress(steps: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    # A Keras job outlasts Rich's default window for the estimate.
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        speed_estimate_period=600,
        disable=not console.is_terminal,
    ) as bars:
        bar = bars.add_task(description, total=total)
        started = logged = bars.get_time()
        for done, step in enumerate(steps, 1):
            yield step
            bars.advance(bar)
            if not console.is_terminal and (now := bars.get_time()) > logged + 30:
                logged, left = now, (now - started) / done * (total - done)
                console.print(f"{description} {done}/{total}, about {left / 60:.1f} minutes left")


class Visibility(StrEnum):
    VISIBLE = "visible"
    AFTER_DUE_DATE = "after_due_date"
    AFTER_PUBLISHED = "after_published"
    HIDDEN = "hidden"


def gradescope(
    lesson: Lessons = None,
    settings: Annotated[Path | None, Option(help="Lessons and weights.")] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Default: a new one for each submission.")
    ] = None,
    visibility: Annotated[
        Visibility, Option(help="When students see their results.")
    ] = Visibility.VISIBLE,
    out: Annotated[Path, Option(help="The zip to write.")] = Path("autograder.zip"),
) -> None:
    """Build an autograder zip for Gradescope."""
    from nncourse.classroom.gradescope import Assignment, build
    from nncourse.course import Course
    from nncourse.settings import Settings

    course = Course.find()
    chosen = Settings.read(settings, course) if settings else Settings.of(course)
    build(course, assignment := Assignment({}, seed, chosen, visibility), lesson, out)
    print(f"Wrote {out}, for {', '.join(assignment.weights)}.")
    print(f"Set the autograder's points to {round(assignment.points, 2):g}.")
    if any(course.lesson(name).uses_keras for name in assignment.weights):
        print("Give it a container with 3 GB of memory.")


COMMANDS = [grade, gradescope]
