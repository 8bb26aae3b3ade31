"""Say whose fault it is that a check raised, and put that into words."""

import builtins
import re
import traceback
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from nncourse.checks import advice
from nncourse.checks.student import Misuse
from nncourse.course import Lesson
from nncourse.judge.connection import WorkerLost
from nncourse.results import UNUSABLE_MISTAKE
from nncourse.wire import STOPPED, Failure, StudentError

UNUSABLE = "which is not what its docstring describes"
FIGURES = re.compile(r"(?<![\w.])-?\d[\d,]*(\.\d+)?(e[-+]?\d+)?%?|\d{3,}")
LISTS_OF_FIGURES = re.compile(r"#(?:,? (?:#|\.\.\.|and #))+")
# The innermost list, set or tuple, or an array or a long list as `describe` shows them.
COLLECTIONS = re.compile(r"\[[^][]*\]|\{[^{}]*\}|(?:\barray)?\([#, ]*\)|<\w+ (?:of )?#[^<>]*>")
# No value that a student returns can cause these in a check's own code.
CHECKS_OWN = (NameError, ImportError, SyntaxError, OSError, Misuse)
WRONG_CALL = re.compile("unexpected keyword argument|positional argument")


class Setback(NamedTuple):
    fault: Literal["student", "check", "machine"]
    message: str
    mistake: str = ""
    place: str = ""
    output: str = ""
    is_todo: bool = False
    is_explained: bool = False  # its cause is known, so none need be sought


def todo(task: str) -> Setback:
    message = f"Read the docstring of {task}, then replace `raise NotImplementedError`."
    return Setback("student", message, is_todo=True)


def stable_name(message: str) -> str:
    """The message with # for each figure and each collection of values, however long."""
    name, count = FIGURES.sub("#", message[:2000]), 1
    while count:
        name, count = COLLECTIONS.subn("#", name)
    return LISTS_OF_FIGURES.sub("#", name)[:300]


def blame(
    error: Exception, lesson: Lesson, check: str, task: str, returned: str, sound: Collection[str]
) -> Setback:
    """`returned` is the student's last result, in words. The `sound` tasks have passed."""
    if isinstance(error, WorkerLost):
        return Setback("machine", str(error))
    if isinstance(error, AssertionError):
        # Without the expression that pytest may have added.
        message = re.split(r"(?m)^assert ", str(error))[0].strip()
        expected = f"Expected: {check.removeprefix('test_').replace('_', ' ')}."
        return Setback("student", message or expected)
    line = check_line(error, lesson.checks.parents[1]) or check
    if isinstance(error, StudentError):
        failure = error.failure
        if (
            failure.kind in ("NameError", "ImportError")
            and not failure.place
            and not failure.function
        ):
            return Setback("check", f"A probe that {line} runs is broken: {failure.message}")
        return raised(failure, task, sound)
    is_own = (
        isinstance(error, CHECKS_OWN)
        or (isinstance(error, AttributeError) and isinstance(error.obj, ModuleType))
        or (isinstance(error, TypeError) and WRONG_CALL.search(str(error)))
    )
    if is_own or not returned:
        return Setback("check", f"The check at {line} is broken: {type(error).__name__}: {error}")
    return Setback("student", f"{returned}, {UNUSABLE} ({line}: {error}).", UNUSABLE_MISTAKE)


def raised(failure: Failure, task: str, sound: Collection[str] = ()) -> Setback:
    if failure.kind == "NotImplementedError":
        files = {re.split("[:,]", line)[0] for line in failure.trace}
        if len(files) > 1:
            message = (
                f"This calls {failure.function[:100]} at {failure.place}, which is not written yet."
            )
            return Setback("student", message, "It calls an unwritten function of another file.")
        if failure.function.partition(".")[0] == task:
            return todo(failure.function[:100])._replace(output=failure.output)
    if failure.kind == "NotInstalled":
        return Setback(
            "machine",
            f"Answers may import {failure.message[:80]}, but it is not installed here. Install it.",
        )
    passed = [(at, call) for at, call in failure.calls if call.partition("(")[0] in sound]
    message = advice.explain(failure, advises=not passed)  # its lines are not the ones to mend
    mistake = stable_name(message.split("\n")[min(len(failure.trace), 4) :][0])
    is_plain = failure.kind in (STOPPED, "ImportError", "ModuleNotFoundError")
    is_explained = is_plain or failure.suggestion.startswith("Did you mean")
    place, call = passed[0] if passed else (failure.place, "")
    if passed:
        message += (
            f"\nThis came from {call[:200]}, which has passed its own checks. "
            "Are those the arguments that its docstring asks for?"
        )
    return Setback("student", message, mistake, place, failure.output, is_explained=is_explained)


def discreet(error: Exception, setback: Setback) -> Setback:
    """For a hidden check. The student writes an exception's text, which could hold its inputs."""
    said = setback.message
    if isinstance(error, StudentError):
        is_ours = error.failure.kind in advice.OWN_WORDS and not error.failure.trace
        kind = error.failure.kind if hasattr(builtins, error.failure.kind) else "an exception"
        said = error.failure.message if is_ours else f"Your code raised {kind}."
    elif setback.mistake == UNUSABLE_MISTAKE:
        said = UNUSABLE_MISTAKE
    mistake = setback.mistake if setback.mistake == UNUSABLE_MISTAKE else ""
    return Setback("student", f"A hidden check failed. {said}", mistake, setback.place)


def check_line(error: BaseException, folder: Path) -> str:
    """The innermost line of the files in `folder` that the error passed through."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    lines = [f"{Path(name).name}:{line}" for name, line in frames if folder in Path(name).parents]
    return lines[-1] if lines else ""
