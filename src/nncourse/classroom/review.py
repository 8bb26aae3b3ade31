"""Flag an override whose work or checks have changed since it was written."""

import msgspec

from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.marks import GradedFile, Submission
from nncourse.classroom.memory import Basis, Memory
from nncourse.classroom.overrides import Override
from nncourse.results import LessonResult, Points


def review_overrides(
    submission: Submission,
    overrides: list[Override],
    verdicts: dict[str, LessonResult],
    files: dict[str, GradedFile],
    memory: Memory,
    folder: OutputFolder,
) -> None:
    """Call it before the student's earlier result and files are replaced."""
    student = submission.student
    for override in overrides if submission.standing != "ungraded" else ():
        file = files.get(override.lesson)
        now = Basis(file.digest if file else "", _score(verdicts.get(override.lesson), override))
        key = msgspec.json.encode([student.id, override]).decode()
        if key not in memory.overrides:  # a new row is about what the instructor last saw
            memory.overrides[key] = _last_seen(folder, student.id, override) or now
        if (then := memory.overrides[key]) == now:
            continue
        changed = "the work has" if then.digest != now.digest else "the checks have"
        given = "no mark" if now.score is None else f"{now.score:g}"
        student.flags.append(
            f"Since the override that sets {override.task or override.lesson} to "
            f"{override.points:g} was written, {changed} changed, and the checks now give {given}. "
            "Delete its row, or confirm it by changing its reason."
        )
        if now.score is not None and override.points < now.score:
            submission.standing = "held"


def _last_seen(folder: OutputFolder, student: str, override: Override) -> Basis | None:
    if (earlier := folder.earlier_result(student)) is None or override.lesson not in earlier.points:
        return None
    verdict = next((x for x in earlier.lessons if x.name == override.lesson), None)
    return Basis(folder.earlier_digest(earlier, override.lesson), _score(verdict, override))


def _score(verdict: LessonResult | None, override: Override) -> Points | None:
    if verdict is None or not override.task:
        return verdict.score if verdict else None
    return next((task.score for task in verdict.tasks if task.name == override.task), None)
