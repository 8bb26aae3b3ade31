"""check, run, hint and list."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from nncourse.course import Course

LessonName = Annotated[str, Argument(metavar="LESSON", help="A short name, number or file name.")]
LessonNames = Annotated[list[str] | None, Argument(metavar="[LESSON]...", help="All, if none.")]
Exercises = Annotated[
    Path | None, Option(metavar="DIR", help="The folder of answers, if not exercises/.")
]


def check(
    names: LessonNames = None,
    exercises: Exercises = None,
    seed: Annotated[int, Option(help="Draws the checks' inputs.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    cache: Annotated[bool, Option(help="Reuse the verdict of an unchanged lesson.")] = True,
    sandbox: Annotated[
        bool, Option("--sandbox", help="Run the code as `grade` does. For someone else's work.")
    ] = False,
    settings: Annotated[
        Path | None, Option(metavar="FILE", help="Mark by these lessons, points and thresholds.")
    ] = None,
    hidden: Annotated[bool, Option("--hidden", help="Run tests/hidden/ too.")] = False,
) -> None:
    """Grade your work. Exits with 0 if all passed, 1 if not, 2 on misuse."""
    import msgspec

    from nncourse.output import terminal
    from nncourse.process.launch import Launcher
    from nncourse.results import Result
    from nncourse.settings import Settings
    from nncourse.shelf import Shelf
    from nncourse.student.checking import Checker

    course = Course.find()
    given = Settings.read(settings, course) if settings else None
    lessons = given.select(course, names) if given else course.select(names)
    shelf, results = Shelf(course, exercises), {}
    if hidden:
        course.verify_hidden()
    if names or not any(shelf.choice(lesson).drafts for lesson in lessons):
        for lesson in lessons:
            shelf.required(lesson)
    if sandbox:
        from nncourse.process.sandbox import sandboxed_launcher
    with sandboxed_launcher(course) if sandbox else Launcher(course, preload=False) as launcher:
        checker = Checker(launcher, seed, cache, given, hidden)
        for lesson in lessons:
            draft, results[lesson] = checker.aloud(lesson, shelf)
            if not as_json:
                folder = shelf.path(draft).parent if draft else shelf.root
                terminal.print_lesson(lesson, results[lesson], folder)
    total = Result.of(list(results.values()), seed)
    unfinished = [lesson for lesson, result in results.items() if not result.done]
    if as_json:
        print(msgspec.json.encode(total).decode())
    else:
        if len(results) > 1:
            terminal.console.print(f"Total  {total.score}/{total.max_score}", style="bold")
        for line in checker.marks(results):
            terminal.console.print(terminal.plain(line), style="bold")
        if unfinished or len(results) == 1:
            lesson = (unfinished or list(results))[0]
            terminal.console.print(terminal.next_step(lesson, results[lesson]))
    raise Exit(1 if unfinished else 0)


def run(
    name: LessonName,
    arguments: Annotated[list[str] | None, Argument(help="Passed to the script.")] = None,
    exercises: Exercises = None,
) -> None:
    """Run a lesson as a script: it trains, prints its figures and saves its plots."""
    from nncourse.output.terminal import shown_path
    from nncourse.shelf import Shelf
    from nncourse.student.script import run_script

    course = Course.find()
    lesson, shelf = course.lesson(name), Shelf(course, exercises)
    path = Path(shown_path(shelf.path(shelf.latest(lesson))))
    raise Exit(run_script(course, lesson, path, arguments or []))


def hint(
    name: LessonName,
    task: Annotated[str | None, Argument(help="The task that is next, if none.")] = None,
) -> None:
    """Show the next hint."""
    from nncourse.output.terminal import console
    from nncourse.student.hints import next_hint

    course = Course.find()
    console.print(next_hint(course, course.lesson(name), task))


def list_() -> None:
    """Show the lessons and how far you have got."""
    from nncourse.output.terminal import command, console, plain
    from nncourse.settings import course_title
    from nncourse.shelf import Shelf
    from nncourse.student.progress import Standing

    course = Course.find()
    if title := course_title(course):
        console.print(plain(title), style="bold")
    shelf = Shelf(course)
    standings = [Standing.of(shelf, lesson) for lesson in course.lessons]
    for standing in standings:
        lesson = standing.lesson
        line = f"{lesson.number:>2}  {lesson.name:<15} {standing.summary:<23} {lesson.title}"
        console.print(line, style="green" if standing.is_done else "", soft_wrap=True)
    if first := next((standing for standing in standings if not standing.is_done), None):
        path = first.path.relative_to(course.root).as_posix()
        advice = f"Next: open {path}, then `{command('check', first.lesson)}`."
        console.print(f"\n{advice}", soft_wrap=True)


COMMANDS = [check, run, hint, list_]
