"""What `watch` shows: the course, the lesson's tasks, and the one thing to do next."""

from dataclasses import dataclass, field
from pathlib import Path

from rich.text import Text

from nncourse.course import Lesson
from nncourse.output import terminal
from nncourse.output.terminal import console, plain, print_indented, shown_path
from nncourse.results import LessonResult, TaskResult

OPEN = ("failed", "todo")


@dataclass
class View:
    """One grading of one lesson, as far as it has got."""

    lesson: Lesson
    finished: "View | None" = None  # the lesson whose passing led here
    path: Path | None = None
    heard: dict[str, TaskResult] = field(default_factory=dict)
    progress: str = ""
    result: LessonResult | None = None
    trouble: str = ""
    edited: list[str] = field(default_factory=list)  # the tasks that the last save changed

    def hear_task(self, task: TaskResult) -> None:
        self.heard = self.heard | {task.name: task}  # a new dict, as another thread reads it
        self.progress = ""

    def hear_progress(self, text: str) -> None:
        self.progress = text

    @property
    def tasks(self) -> dict[str, TaskResult]:
        return {task.name: task for task in self.result.tasks} if self.result else self.heard

    @property
    def next_task(self) -> TaskResult | None:
        for task in (self.tasks[name] for name in self.edited if name in self.tasks):
            if task.is_open:
                return task
        if self.result:
            return self.result.next_task
        return next(
            (task for task in self.heard.values() if task.status in OPEN and task.max_score), None
        )

    @property
    def runnable(self) -> "View":
        return self.finished or self


class Screen:
    def __init__(self, done: dict[Lesson, bool]) -> None:
        self.done = done
        self.hints: dict[tuple[Lesson, str], str] = {}
        self.forget()

    def forget(self) -> None:
        """Draw again next time: something else has used the terminal."""
        self._shown: object = None

    def show(self, view: View) -> None:
        # A log gets whole verdicts only, as it cannot be drawn over.
        if not (console.is_terminal or view.result or view.trouble):
            return
        state = id(view), dict(vars(view)), dict(self.hints), console.size
        if state == self._shown:
            return
        self._shown = state
        with console:  # one write, so that nothing flickers
            console.clear()
            self._draw_course(view)
            self._draw_tasks(view)
            self._draw_next(view)
            console.print(
                f"\nSave to check again.  h hint   r run {view.runnable.lesson.name}   q quit",
                style="bold",
            )

    def _draw_course(self, view: View) -> None:
        line = Text("Course ")
        for lesson, is_done in self.done.items():
            style = "green" if is_done else "" if lesson == view.lesson else "dim"
            if lesson == view.lesson:
                style += " reverse"
            line.append(f"✓{lesson.number}" if is_done else str(lesson.number), style)
            line.append(" ")
        console.print(line.append(f" {sum(self.done.values())} of {len(self.done)} lessons done"))
        if view.finished:
            name = view.finished.lesson.name
            console.print(f"You finished {name}! Press r to see it work.", style="bold green")

    def _draw_tasks(self, view: View) -> None:
        result, tasks = view.result, view.tasks
        state = f"{result.score}/{result.max_score}" if result else f"checking… {view.progress}"
        state = "" if view.trouble else plain(state)
        console.print(Text.assemble("\n", (view.lesson.title, "bold"), f"  {state}"))
        for name in view.lesson.tasks:
            console.print(terminal.task_heading(tasks[name]) if name in tasks else f"  {name}")
            if name in tasks and tasks[name].output.strip() and tasks[name] is not view.next_task:
                print_indented(terminal.printed("It", tasks[name].output))
        if result and result.output.strip():
            console.print(terminal.printed("Outside its tasks, your file", result.output))
        for note in result.notes if result else []:
            print_indented(Text(f"Note: {plain(note)}", "dim"))

    def _draw_next(self, view: View) -> None:
        if view.trouble:
            console.print(f"\n{plain(view.trouble)}", style="red")
        elif (task := view.next_task) and view.path:
            verb = terminal.verb(task)
            place = plain(shown_path(view.path.parent / (task.location or view.path.name)))
            console.print(
                Text.assemble((f"\nNext: {verb} {task.name}", "bold"), " in ", (place, "cyan"))
            )
            print_indented(terminal.task_details(task))
            if hint := self.hints.get((view.lesson, task.name)):
                steps = hint.split("\n\n")[1:]
                print_indented(Text("\n".join(steps), "yellow"))
        elif all(self.done.values()):
            ending = f"Every lesson is done. To hand it in: `{terminal.command('submit')}`."
            console.print(f"\n{ending}", style="bold green")
