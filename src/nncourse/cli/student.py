"""The rest of a student's loop."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from nncourse.cli.lessons import LessonName, LessonNames
from nncourse.course import PACKAGE, Course
from nncourse.errors import UsageError

Out = Annotated[Path | None, Option(metavar="FILE", help="Where to write it.")]


def _own_course() -> Course:
    course = Course.find()
    if course.root.is_relative_to(PACKAGE):
        raise UsageError("This is not a course's folder. Go to yours, or `nncourse init DIR`.")
    return course


def checked_out(out: Path, suffix: str) -> Path:
    """The suffix keeps a slip of the keyboard from overwriting an exercise."""
    if out.suffix.lower() != suffix or out.is_dir():
        raise UsageError(f"--out needs the name of a {suffix} file, not {out}.")
    return out


def watch(
    name: Annotated[str | None, Argument(metavar="[LESSON]", help="Where to begin.")] = None,
) -> None:
    """Grade on every save, and show the one thing to do next."""
    from nncourse.student.watch import watch

    course = _own_course()
    watch(course, course.lesson(name) if name else None)


def report(names: LessonNames = None, out: Out = None) -> None:
    """Write report.html: your progress, failures, loss curves and pictures."""
    from nncourse.files import write_atomically
    from nncourse.process.launch import Launcher
    from nncourse.shelf import Shelf
    from nncourse.student.checking import Checker
    from nncourse.student.report import page

    course = _own_course()
    path, lessons = checked_out(out or course.root / "report.html", ".html"), course.select(names)
    with Launcher(course, preload=False) as launcher:
        checker, shelf = Checker(launcher), Shelf(course)
        results = {lesson: checker.aloud(lesson, shelf)[1] for lesson in lessons}
    write_atomically(path, page(course, results))
    print(f"Open this in your browser: {path.resolve().as_uri()}")


def reset(name: LessonName) -> None:
    """Start a lesson afresh. Your version is kept in backups/."""
    from nncourse.student import folder

    course = _own_course()
    lesson = course.lesson(name)
    print("\n".join(folder.reset(course, lesson)) or f"{lesson.name} has no edits to undo.")


def doctor() -> None:
    """Look for faults in the set-up, and say how to mend them."""
    from rich.text import Text

    from nncourse.output.terminal import MARKS, console, print_indented
    from nncourse.student.doctor import examine

    faults = 0
    for finding in examine(Course.find()):
        faults += finding.is_fault
        mark = MARKS["failed" if finding.is_fault else "todo" if finding.trouble else "passed"]
        console.print(Text.assemble(mark, " ", finding.subject), soft_wrap=True)
        if finding.trouble:
            words, _, commands = finding.trouble.partition("\n")
            print_indented(Text(words))
            if commands:  # unwrapped, so that they can be pasted
                print(commands)
    console.print("\nMend what is marked ✗, from the top." if faults else "\nYou are ready.")
    raise Exit(1 if faults else 0)


def notebooks(
    names: LessonNames = None,
    settings: Annotated[
        Path | None, Option(metavar="FILE", help="Its `source` lets them run on Colab.")
    ] = None,
) -> None:
    """Write a Jupyter notebook for each lesson into notebooks/."""
    import sys
    from importlib.util import find_spec

    from nncourse.handout.delivery import describe
    from nncourse.handout.notebooks import write_notebooks
    from nncourse.output.terminal import shown_path
    from nncourse.settings import Settings

    course = _own_course()
    given = Settings.read(settings, course) if settings else None
    lessons = given.select(course, names) if given else course.select(names)
    for line in describe(write_notebooks(course, lessons, given)):
        print(line)
    python, folder = shown_path(Path(sys.executable)), shown_path(course.notebooks)
    if given and given.source:
        print(f"For Colab, give students these files. They install the course from {given.source}")
    print("To open the notebooks in Jupyter:")
    if not find_spec("jupyterlab"):
        print(f"  {python} -m pip install jupyterlab")
    print(f"  {python} -m jupyterlab {folder}")


def submit(names: LessonNames = None, out: Out = None) -> None:
    """Zip the files to hand in as submission.zip, and show the mark that they earn."""
    from nncourse.output.terminal import shown_path
    from nncourse.process.launch import Launcher
    from nncourse.results import Result
    from nncourse.shelf import Shelf
    from nncourse.student.checking import Checker
    from nncourse.student.submission import write_zip

    course = _own_course()
    path, lessons = checked_out(out or course.root / "submission.zip", ".zip"), course.select(names)
    shelf, results = Shelf(course), {}
    firsts = {lesson: shelf.choice(lesson).drafts[:1] for lesson in lessons}
    chosen = {lesson: d for lesson, first in firsts.items() for d in first if not d.is_stub}
    if not chosen:
        raise UsageError("There is nothing to hand in: no task has been written and saved yet.")
    write_zip(chosen, path)  # first, so that a fault of the grader keeps nobody from handing in
    print(f"Wrote {shown_path(path)}. Checking it as your instructor will:\n", flush=True)
    with Launcher(course, preload=False) as launcher:
        checker = Checker(launcher, use_cache=False)
        for lesson in lessons:
            best, result = checker.aloud(lesson, shelf)
            source = "not started, so left out"
            if best and lesson in chosen:
                chosen[lesson], source = best, shown_path(shelf.path(best))
            print(f"{lesson.name:<16}{result.score:>3}/{result.max_score:<4} {source}")
            for draft in shelf.choice(lesson).drafts:
                if draft != best or draft.problem:
                    print(" ", draft.problem or f"{draft.source.path} earns no more: left out.")
            results[lesson] = result
    total = Result.of(list(results.values()), checker.seed)
    print(f"{'Total':<16}{total.score:>3}/{total.max_score}")
    for line in checker.marks(results):
        print(line)
    print(f"\nHand in {shown_path(path)}. It holds {', '.join(write_zip(chosen, path))}.")


def update(
    source: Annotated[
        Path | None, Argument(help="Your instructor's pack or folder; else the installed course.")
    ] = None,
) -> None:
    """Bring in corrections and new lessons, and restore damaged data. Your edits are kept."""
    from nncourse.student import updating

    print("\n".join(updating.update(_own_course(), source)) or "Everything is up to date.")


COMMANDS = [watch, report, reset, doctor, notebooks, submit, update]
