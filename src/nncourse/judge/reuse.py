"""At home, reuse what a check that trained has found, while all that it could reach is the same."""

import ast
import contextlib
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from nncourse.checks.student import Evidence, Student, Task, Terms
from nncourse.files import write_atomically
from nncourse.judge.blame import Setback
from nncourse.judge.connection import Connection
from nncourse.judge.store import digest_of
from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import Unreadable
from nncourse.reading.statements import parse
from nncourse.worker import reach


class Finding(msgspec.Struct):
    """What came of one try at a check."""

    setback: Setback | None
    evidence: Evidence
    was_unlucky: bool = False  # a threshold was missed


class Kept(msgspec.Struct):
    finding: Finding
    context: str  # the checks, the settings, the seed and the file's top-level statements
    reached: dict[str, str]  # for each task that the check used, see `worker.reach`


class Trainings:
    """The latest finding of each check. `terms` covers all but the answer: see `verdict_key`."""

    def __init__(self, folder: Path, terms: str, answer: Answer) -> None:
        self._folder, self._context = folder, digest_of([terms, *_outline(answer)])
        self._is_stateful = False  # a check has trained, and left something behind for later ones

    def try_once(
        self,
        name: str,
        is_training: bool,
        barred: Collection[str],
        connection: Connection,
        run: Callable[[], Finding],
    ) -> Finding:
        if self._is_stateful or not (is_training or connection.lesson.uses_keras):
            return run()
        path, (before, files) = self._folder / f"{digest_of([name])}.json", _survey(connection)

        def reached(finding: Finding, digests: dict[str, str]) -> dict[str, str]:
            used = finding.evidence.used
            named = {other for task in used for other in connection.tasks[task].uses}
            return {t: "" if t in barred else digests.get(t, "") for t in sorted(used | named)}

        with contextlib.suppress(OSError, ValueError):
            kept = msgspec.json.decode(path.read_bytes(), type=Kept)
            if kept.context == self._context and kept.reached == reached(kept.finding, before):
                connection.fits += 1
                return kept.finding

        fits, heard = connection.fits, [*connection.notes, *connection.concerns]
        finding = run()
        if not (connection.is_open and (is_training or connection.fits > fits)):
            return finding
        after, files_now = _survey(connection)
        began_with = reached(finding, before)
        self._is_stateful = began_with != reached(finding, after) or files != files_now
        # Other failures, and notes, name lines of the file. Those move with every edit.
        if (
            (finding.setback is None or finding.was_unlucky)
            and heard == [*connection.notes, *connection.concerns]
            and connection.is_repeatable
            and all(began_with.values())
            and not self._is_stateful
        ):
            kept = Kept(finding, self._context, began_with)
            with contextlib.suppress(OSError):  # a read-only folder can still be checked
                write_atomically(path, msgspec.json.encode(kept))
        return finding


def _survey(connection: Connection) -> tuple[dict[str, str], int]:
    student = Student(connection, Terms(0, 0, (), {}), "survey")
    ready = [name for name, state in connection.tasks.items() if state.is_callable]
    digests, files = student.probe(reach.survey, {name: Task(student, name) for name in ready})
    return digests, files


def _outline(answer: Answer) -> list[str]:
    """The statements that do more than define a function, since they could change a library."""
    found = []
    for name, content in {answer.name: answer.content, **answer.helpers}.items():
        with contextlib.suppress(Unreadable):
            for statement in read_statements(name, content):
                if statement.kind != "broken" and not statement.code.startswith(("def ", "class ")):
                    found.append(_without_prose(statement.code))
    return list(dict.fromkeys(filter(None, found)))  # in a notebook, a cell may have run again


def _without_prose(code: str) -> str:
    try:
        match node := parse(code):
            case ast.Expr(ast.Constant(str())):
                return ""
        return ast.dump(node)
    except RecursionError:
        return code
