"""What came of each check, and the verdicts that follow from those outcomes alone."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from nncourse.results import Measurement, Points, TaskResult, total


class Outcome(Struct, frozen=True, kw_only=True):
    check: str
    task: str
    status: Literal["passed", "failed", "todo"]
    # Only a student's own fault gives a verdict. The others end as a GraderFault.
    fault: Literal["", "student", "check", "machine"] = ""
    is_tier: bool = False
    share: float = 0  # of the task's points
    message: str = ""
    mistake: str = ""  # the same words for everyone who made this mistake
    is_explained: bool = False  # the message already points at the slip in the code
    place: str = ""
    call: str = ""
    output: str = ""
    used: frozenset[str] = frozenset()  # the other tasks that it relied on
    text: str = ""  # a written answer
    is_reusable: bool = True
    measurements: tuple[Measurement, ...] = ()
    curves: dict[str, list[float]] = {}


def verdicts(
    points: Mapping[str, Points],
    outcomes: Sequence[Outcome],
    unwritten: Collection[str],
    kinds: Mapping[str, str],
) -> dict[str, TaskResult]:
    """A verdict for each task that has an outcome. `points` has all the tasks, in order."""
    tasks = list(points)
    setbacks = {o.task: o for o in reversed(outcomes) if o.status != "passed" and not o.is_tier}

    def unfinished(task: str) -> list[str]:
        """The tasks that a failed check relied on, and that have not passed themselves."""
        used = setbacks[task].used if task in setbacks and setbacks[task].status == "failed" else ()
        return [t for t in tasks if t in used and (t in setbacks or t in unwritten)]

    def verdict(task: str) -> TaskResult:
        own, most = [outcome for outcome in outcomes if outcome.task == task], points[task]
        result = TaskResult(name=task, status="passed", score=most, max_score=most)
        result.kind, result.text = kinds.get(task, ""), own[-1].text
        if task not in setbacks:
            result.output = next((outcome.output for outcome in own if outcome.output), "")
            result.uses = sorted({other for outcome in own for other in outcome.used})
            if missed := next((outcome for outcome in own if outcome.status != "passed"), None):
                result.score = total(most * o.share for o in own if o.status == "passed")
                result.status, result.location, result.check = "failed", missed.place, missed.check
                result.message = f"To reach the next tier: {missed.message}"
                result.mistake = missed.mistake
            elif result.kind == "written" and most:
                result.status, result.score, result.message = "pending", 0, "A person marks this."
            return result
        lost = setbacks[task]
        result.score, result.location, result.check = 0, lost.place, lost.check
        # Two tasks that need each other cannot both wait.
        awaited = [
            other
            for other in unfinished(task)
            if tasks.index(other) < tasks.index(task) or not unfinished(other)
        ]
        if awaited:
            result.status = "blocked"
            first = awaited[0]
            is_begun = first in setbacks and setbacks[first].status == "failed"
            result.message = (
                f"This needs {', '.join(awaited)}, and {first} "
                f"{'does not pass its own checks' if is_begun else 'is not written yet'}. "
                "Until that changes, this task cannot pass, even if its own code is right."
            )
            result.output = lost.output
        else:
            result.status, result.message, result.mistake = lost.status, lost.message, lost.mistake
            result.call, result.output = lost.call, lost.output
        return result

    return {task: verdict(task) for task in tasks if any(o.task == task for o in outcomes)}
