"""Follow what a file's statements do to its names, to undo scratch work and explain failures."""

import builtins
import dis
import types
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from nncourse.reading.statements import Statement
from nncourse.wire import Failure, TaskState, describe

CALLED = "__call__"


@dataclass(eq=False)
class Step:
    """One top-level statement, and what came of running it."""

    statement: Statement
    code: types.CodeType | None = None
    failure: Failure | None = None
    is_cut: bool = False
    sources: tuple["Step", ...] = ()  # what had last bound the names that it read as it ran

    @cached_property
    def globals(self) -> set[str]:
        """The globals that it reads, and those that its functions assign."""
        kinds = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
        codes = _nested(self.code) if self.code else ()
        return {i.argval for code in codes for i in dis.get_instructions(code) if i.opname in kinds}


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _is_tool(value: Any) -> bool:
    return callable(value) or isinstance(value, types.ModuleType)


class Bindings:
    def __init__(self, names: dict[str, Any], tasks: list[str]) -> None:
        self.names, self._tasks = names, tasks
        self._steps: list[Step] = []
        self._history: dict[str, list[tuple[Step, Any]]] = defaultdict(list)  # values, in order

    def note(self, step: Step) -> None:
        self._steps.append(step)
        if step.code:
            read = [name for name in step.code.co_names if name not in step.statement.names]
            step.sources = tuple(filter(None, map(self._binder, read)))
        # A task may also be bound in ways that its statement does not show.
        for name in {*step.statement.names, *self._tasks} & self.names.keys():
            history, value = self._history[name], self.names[name]
            if not history or history[-1][1] is not value:
                history.append((step, value))

    def is_needless_stub(self, statement: Statement) -> bool:
        """An untouched stub never replaces an answer, as it would if a cell were added above it."""
        name = statement.names[0] if statement.kind == "stub" else ""
        return name in self._tasks and any(
            name in step.statement.names and step.statement.kind != "stub" and callable(value)
            for step, value in self._history[name]
        )

    def put_back(self) -> None:
        """Undo `loss = []` and `sum = 7`, if the file's functions still need what was there."""
        for name, history in self._history.items():
            if name not in self.names or _is_tool(self.names[name]):
                continue
            tools = [entry for entry in history if _is_tool(entry[1])]
            if not tools and not hasattr(builtins, name):
                continue
            earlier = tools[-1][1] if tools else getattr(builtins, name)
            # These are also passed round uncalled, as in `astype(int)`, but never as numbers.
            is_function = name in (*self._tasks, "int", "float", "bool") or (
                isinstance(earlier, types.FunctionType) and name not in history[-1][0].globals
            )
            needs = {CALLED} if is_function else self._needs(name)
            if any(not hasattr(self.names[name], n) and hasattr(earlier, n) for n in needs):
                self.names[name] = earlier
                history[:] = tools

    def state(self, task: str) -> TaskState:
        binder = self._binder(task) if task in self.names else None
        later = self._steps[self._steps.index(binder) + 1 :] if binder else self._steps
        is_written = binder is not None and binder.statement.kind != "stub"
        # Scratch work that reuses a task's name, and fails, says nothing about the task.
        kinds = ("broken", "definition") if is_written else ("broken", "definition", "assignment")
        failures = [
            step.failure
            for step in (later if is_written else self._steps)
            if step.failure and task in step.statement.names and step.statement.kind in kinds
        ]
        if binder is None:
            return TaskState(failure=failures[-1] if failures else None)
        reached = self._reached(binder)
        return TaskState(
            place=str(binder.statement.place),
            is_stub=not is_written,
            failure=failures[-1] if failures else None,
            is_callable=callable(self.names[task]),
            uses=[other for other in self._tasks if other in reached and other != task],
            remarks=list(self._remarks(reached))[:3],
        )

    def _binder(self, name: str) -> Step | None:
        return self._history[name][-1][0] if self._history.get(name) else None

    def _reached(self, first: Step, not_through: Collection[str] = ()) -> set[str]:
        """The globals that a statement names, and those that their definitions name."""
        seen, pending = {first}, [first]
        while pending:
            step = pending.pop()
            binders = (self._binder(name) for name in step.globals if name not in not_through)
            sources = () if not_through else step.sources
            pending += (found := set(filter(None, [*binders, *sources])) - seen)
            seen |= found
        return {name for step in seen for name in step.globals}

    def _needs(self, name: str) -> set[str]:
        """The attributes that functions take from a global. Calling it counts as one."""
        needs = set()
        for step in self._steps:
            for code in list(_nested(step.code))[1:] if step.code else ():
                for this, following in pairwise(dis.get_instructions(code)):
                    if this.opname == "LOAD_GLOBAL" and this.argval == name:
                        if "NULL" in this.argrepr and following.opname != "LOAD_ATTR":  # a call
                            needs.add(CALLED)
                        if following.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                            needs.add(following.argval)
        return needs

    def _remarks(self, reached: set[str]) -> Iterator[str]:
        data = {
            name
            for name in reached
            if not _is_tool(self.names.get(name, getattr(builtins, name, None)))
        }
        for name in sorted(data):
            if len(history := self._history.get(name, [])) > 1:
                value = history[-1][1]
                now = f", to {describe(value)}" if type(value) in (int, float, bool, str) else ""
                yield f"This reads {name}, which {history[-1][0].statement.place} sets again{now}."
        for step in self._steps if data else ():
            if step.is_cut:
                touched = data & {*step.statement.names, *self._reached(step, self._tasks)}
                if touched:
                    yield (
                        f"This reads {min(touched)}, and so does {step.statement.place}, which was "
                        "cut short as scratch work. If that line sets it up, move it into the task."
                    )
