"""Where a student has got to, known without running any of their code."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nncourse.course import Course, Lesson
from nncourse.files import write_atomically
from nncourse.judge.store import fingerprint, verdict_key
from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import Unreadable
from nncourse.reading.chooser import Draft
from nncourse.results import LessonResult
from nncourse.settings import Settings
from nncourse.shelf import Shelf


class LastCheck(msgspec.Struct):
    key: str  # covers all the files that held work
    seed: int
    path: str  # of the one that counted
    result: LessonResult
    is_from_kernel: bool = False  # then `key` covers the essence of the cells that had run


def essence(lesson: Lesson, answer: Answer) -> str:
    """The latest statement that binds each task, and in turn each name that those mention.

    The cells that a kernel has run differ from the saved notebook in order and in repeats, but
    the two have the same essence. That is how a `%check` counts for the file.
    Stubs and the lesson's script are left out, since a student need not have run their cells.
    """
    issued = read_statements(lesson.filename, lesson.issued.encode())
    tasks = [at for at, statement in enumerate(issued) if {*statement.names} & {*lesson.tasks}]
    script = {statement.code for statement in issued[max(tasks, default=len(issued)) + 1 :]}
    try:
        statements = [s for s in answer.statements_for(lesson) if s.kind != "stub"]
    except Unreadable:
        return ""
    last = {name: s.code for s in statements if s.code not in script for name in s.names}
    found, pending = {}, ["*", *lesson.tasks]
    while pending:
        if (name := pending.pop()) in last and name not in found:
            found[name] = last[name]
            pending += re.findall(r"(?<![\w.])\w+", last[name])
    return repr([sorted(found.items()), sorted(answer.helpers.items())])


def remember(
    shelf: Shelf, lesson: Lesson, seed: int, best: Draft | None, result: LessonResult, run: str = ""
) -> None:
    """Keep the verdict on the `best` file, or on the essence of what a kernel has `run`."""
    key = _key(shelf, lesson, seed, run)
    last = LastCheck(key, seed, str(best.source.path) if best else "", result, bool(run))
    with contextlib.suppress(OSError):  # a read-only folder can still be checked
        write_atomically(_path(shelf.course, lesson), msgspec.json.encode(last))


def _path(course: Course, lesson: Lesson) -> Path:
    return course.state / "last" / f"{lesson.stem}.json"


def _key(shelf: Shelf, lesson: Lesson, seed: int, run: str = "") -> str:
    digests = run or " ".join(sorted(draft.answer.digest for draft in shelf.choice(lesson).drafts))
    checks, settings = fingerprint(shelf.course, lesson), Settings.of(shelf.course, lesson)
    return verdict_key(checks, settings.rules(lesson.name), seed, False, digests)


@dataclass
class Standing:
    lesson: Lesson
    path: Path  # the file that holds the work
    last: LessonResult | None  # the latest verdict
    is_current: bool  # neither the files nor the checks have changed since then
    untouched: list[str]

    @classmethod
    def of(cls, shelf: Shelf, lesson: Lesson) -> "Standing":
        if not (drafts := shelf.choice(lesson).drafts):
            return cls(lesson, shelf.course.exercises / lesson.filename, None, False, [])
        path = shelf.path(drafts[0])
        untouched = [] if drafts[0].problem else drafts[0].answer.unwritten(lesson)
        try:
            last = msgspec.json.decode(_path(shelf.course, lesson).read_bytes(), type=LastCheck)
        except (OSError, ValueError):
            return cls(lesson, path, None, False, untouched)
        runs = [essence(lesson, draft.answer) for draft in drafts] if last.is_from_kernel else [""]
        is_current = any(last.key == _key(shelf, lesson, last.seed, run) for run in runs)
        path = shelf.root / last.path if is_current and last.path else path
        return cls(lesson, path, last.result, is_current, untouched)

    @property
    def is_done(self) -> bool:
        return self.is_current and self.last is not None and self.last.done

    @property
    def next_task(self) -> str | None:
        if self.last and (task := self.last.next_task):
            return task.name
        return None if self.is_done else (self.untouched or self.lesson.tasks)[0]

    @property
    def summary(self) -> str:
        if self.untouched == self.lesson.tasks:
            return "not started"
        if self.last is None or not self.is_current:
            return "not checked yet" if self.last is None else "changed since checked"
        return f"{self.last.score}/{self.last.max_score}" + (" done" if self.is_done else "")
