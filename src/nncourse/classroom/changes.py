"""Say which marks a regrade changed, from what to what, and why."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from nncourse.classroom.folder import EarlierResult, OutputFolder
from nncourse.classroom.marks import StudentResult
from nncourse.classroom.overrides import Override
from nncourse.results import LessonResult
from nncourse.tables import Table, format_number, inert

COLUMNS = ["when", "student", "name", "from", "to", "out_of", "why"]
WITHOUT_VERDICT = {
    "absent": "nothing was handed in",
    "refused": "the work could not be read",
    "ungraded": "the grader failed",
    "held": "the checks could not mark it",
}


class Change(NamedTuple):
    student: str
    name: str
    before: float | None
    after: float | None
    why: str
    is_loss: bool = False
    is_departure: bool = False

    @property
    def figures(self) -> tuple[str, str]:
        return format_number(self.before) or "no mark", format_number(self.after) or "no mark"


class ChangeLog:
    """Each change is added to changes.csv at once, so a run that is stopped loses none."""

    def __init__(self, folder: OutputFolder, out_of: float) -> None:
        self._folder, self._out_of = folder, out_of
        self._when = f"{datetime.now():%Y-%m-%d %H:%M:%S}"
        self.is_regrade = (folder.root / "grades.csv").exists()
        self.changes: list[Change] = []

    def compare(self, now: StudentResult) -> None:
        """Call it before the student's earlier result and files are replaced."""
        then = self._folder.earlier_result(now.student)
        if then is None:
            if self.is_regrade and now.mark is not None:
                self._add(Change(now.student, now.name, None, now.mark, "New in this download."))
        elif then.mark != now.mark or (now.mark is not None and then.out_of != now.out_of):
            why = " ".join(self._reasons(then, now)) or "The weights changed."
            is_loss = (
                then.mark is not None
                and now.mark is not None
                and round(now.mark / now.out_of - then.mark / then.out_of, 5) < 0
            )
            self._add(Change(now.student, now.name, then.mark, now.mark, why, is_loss))

    def note_departure(self, student: str) -> None:
        if (then := self._folder.earlier_result(student)) and then.mark is not None:
            why = "No longer in the download."
            self._add(Change(student, then.name, then.mark, None, why, is_departure=True))

    def _add(self, change: Change) -> None:
        self.changes.append(change)
        figures = map(format_number, (change.before, change.after, self._out_of))
        row = [self._when, change.student, change.name, *figures, change.why]
        with self._folder.changes.open("ab") as log:
            if not log.tell():
                log.write(Table([COLUMNS]).to_bytes())
            log.write(Table([[*map(inert, row)]], encoding="utf-8").to_bytes())

    def _reasons(self, then: EarlierResult, now: StudentResult) -> Iterator[str]:
        if then.points.keys() != now.points.keys():
            yield f"The lessons were {', '.join(then.points)}, and are {', '.join(now.points)}."
        elif then.out_of != now.out_of:
            yield f"The mark was out of {then.out_of:g}, and is out of {now.out_of:g}."
        elif then.weights not in ({}, now.weights):
            yield "The weights changed."
        old, new = ({verdict.name: verdict for verdict in r.lessons} for r in (then, now))
        for lesson in (lesson for lesson in now.points if lesson in then.points):
            if lesson in old and lesson in new:
                if moved := _moved_tasks(old[lesson], new[lesson]):
                    yield f"{lesson}: {self._cause(then, now, lesson)}, so {moved}."
            elif lesson in old:
                yield f"{lesson}: this time {WITHOUT_VERDICT[now.status]}."
            elif lesson in new:
                yield f"{lesson}: graded now; last time {WITHOUT_VERDICT[then.status]}."
        yield from _by_hand("override", then.overrides, now.overrides)
        yield from _by_hand("mark by hand", then.marking, now.marking)
        if waiting := [task for task in now.waiting if task not in then.waiting]:
            yield f"Waits for a mark on {', '.join(waiting)}."
        if (then.status == "held") != (now.status == "held"):
            yield f"An override {'waits to be' if now.status == 'held' else 'was'} confirmed."

    def _cause(self, then: EarlierResult, now: StudentResult, lesson: str) -> str:
        old, new = then.files.get(lesson), now.files.get(lesson)
        is_new_work = self._folder.earlier_digest(then, lesson) != (new.digest if new else "")
        is_reseeded = old and new and new.seed != (then.seed if old.seed is None else old.seed)
        causes = {
            "the work changed": is_new_work,
            "the checks, the data or the grader changed": (
                then.fingerprints.get(lesson) != now.fingerprints[lesson]
            ),
            "the settings changed": then.rules.get(lesson, now.rules[lesson]) != now.rules[lesson],
            "the seed changed": is_reseeded and not is_new_work,
            "the use of the sandbox changed": then.sandboxed != now.sandboxed,
        }
        found = " and ".join(cause for cause, holds in causes.items() if holds)
        return found or "the same work ran differently, as with other libraries installed"


def _moved_tasks(old: LessonResult, new: LessonResult) -> str:
    before, after = (
        {t.name: f"{t.score:g}/{t.max_score:g}" for t in verdict.tasks if t.max_score}
        for verdict in (old, new)
    )
    return ", ".join(
        f"{task} went from {before.get(task, 'no points')} to {after.get(task, 'no points')}"
        for task in before | after
        if before.get(task) != after.get(task)
    )


def _by_hand(kind: str, old: list[Override], new: list[Override]) -> Iterator[str]:
    before, after = ({(o.lesson, o.task): o for o in each} for each in (old, new))
    for key, override in (before | after).items():
        what = override.task or override.lesson
        whose = " for the class" if override.is_for_class else ""
        if key not in after:
            yield f"The {kind}{whose} that set {what} to {override.points:g} no longer counts."
        elif key not in before or before[key].points != override.points:
            reason = f" ({override.reason})" if override.reason else ""
            yield f"The {kind}{whose} now sets {what} to {override.points:g}{reason}."
