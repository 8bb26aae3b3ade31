"""Run a student's file from top to bottom, a statement at a time."""

import __future__

import importlib.abc
import os
import re
import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from nncourse.libraries import LIBRARIES, is_library
from nncourse.reading.answer import read_statements
from nncourse.reading.statements import Statement
from nncourse.wire import STOPPED, Event, Failure, Load, TaskState
from nncourse.worker import guards, imports, shell
from nncourse.worker.allowance import STATEMENT_SECONDS, Allowance
from nncourse.worker.bindings import Bindings, Step

PLAIN_IMPORT = re.compile(r"import (?:([\w.]+) as )?(\w+)")
SCRIPT = re.compile(r"""if __name__ == .__main__.:\s+main\(\)""")
MAX_NOTED = 4


class Loader(importlib.abc.Loader):
    """Also loads the student's own modules, whose scratch work is cut short in the same way."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.names: dict[str, object] = {}
        self._skipped: list[Step] = []
        self._allowance = Allowance(0)

    def load(self, request: Load) -> dict[str, TaskState]:
        is_notebook = request.filename.endswith(".ipynb")
        module = types.ModuleType("__main__" if is_notebook else Path(request.filename).stem)
        if not is_notebook:
            module.__file__ = os.path.join(self.folder, request.filename)
        sys.modules[module.__name__], self.names = module, vars(module)
        guards.student_modules.add(module.__name__)
        sys.meta_path.insert(0, self)
        shell.install()
        self._allowance = Allowance(len(request.fatal) * STATEMENT_SECONDS)
        bindings = Bindings(self.names, request.tasks)
        with self._allowance.running():
            for position, statement in enumerate(request.statements):
                guards.tell(Event("statement", str(position)))
                self._run(statement, bindings, request.fatal.get(position))
        bindings.put_back()
        self._tidy()
        for note in self._notes():
            guards.tell(Event("note", note))
        return {task: bindings.state(task) for task in request.tasks}

    def cause_of(self, error: BaseException) -> Failure:
        """If a name is missing because its statement was skipped, that statement's failure."""
        name = getattr(error, "name_from", None) or getattr(error, "name", None)
        is_missing = isinstance(error, NameError | ImportError) or (
            isinstance(error, AttributeError) and isinstance(error.obj, types.ModuleType)
        )
        for step in reversed(self._skipped) if is_missing else ():
            if step.failure and name in step.statement.names:
                return step.failure
        return guards.failure(error)

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        if name.startswith("probes_") or is_library(name.partition(".")[0]):
            return None
        spec = PathFinder.find_spec(name, path or [self.folder])
        if spec is None or not (spec.origin or "").startswith(self.folder):
            return None
        spec.loader = self
        return spec

    def exec_module(self, module: types.ModuleType) -> None:
        guards.student_modules.add(module.__name__)
        path = Path(str(module.__file__))
        name, bindings = path.relative_to(self.folder).as_posix(), Bindings(vars(module), [])
        for statement in read_statements(name, path.read_bytes()):
            self._run(statement, bindings)
        bindings.put_back()

    def _run(self, statement: Statement, bindings: Bindings, fatal: Failure | None = None) -> None:
        # A notebook's `__name__` would run the lesson's script, which defines nothing.
        if bindings.is_needless_stub(statement) or SCRIPT.fullmatch(statement.code):
            return
        step, place = Step(statement), str(statement.place)
        if statement.kind == "broken":
            step.failure = Failure(STOPPED, statement.code, place)
        elif fatal:
            step.failure = fatal
        else:
            try:
                self._execute(step, bindings.names)
            except guards.Cut as cut:
                step.is_cut = True
                step.failure = Failure(
                    STOPPED,
                    f"This needs {place}, which was cut short because {cut}. "
                    "Move that work into a function.",
                    place,
                )
            except BaseException as error:
                step.failure = self.cause_of(error)
        if step.failure:
            step.failure.place = step.failure.place or place
            self._skipped.append(step)
        bindings.note(step)

    def _execute(self, step: Step, names: dict[str, object]) -> None:
        statement = step.statement
        if imported := PLAIN_IMPORT.fullmatch(statement.code):
            library = imported[1] or imported[2]
            if library.partition(".")[0] in LIBRARIES and library not in sys.modules:
                names[imported[2]] = imports.PutOff(library)
                return
        label = guards.remember(statement.place, statement.code)
        padded = "\n" * (statement.place.line - 1) + statement.code
        # Annotations stay unevaluated, so a wrong or unimported one costs nothing.
        step.code = compile(padded, label, "exec", __future__.annotations.compiler_flag)
        with self._allowance.statement(statement.kind):
            exec(step.code, names)

    def _tidy(self) -> None:
        """A task must not draw into a scratch figure, or print into a scratch file."""
        sys.stdout = sys.stderr = guards.output
        os.chdir(self.folder)
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        if "matplotlib" in sys.modules:
            sys.modules["matplotlib"].use(os.environ["MPLBACKEND"])

    def _notes(self) -> list[str]:
        errors, cut = [], []
        for step in self._skipped:
            assert step.failure
            kind, message = step.failure.kind, step.failure.message.partition("\n")[0]
            if step.is_cut:
                cut.append(str(step.statement.place))
            elif kind != "NotImplementedError" and step.failure.place not in cut:
                said = message if kind == STOPPED else f"{kind}: {message}"
                errors.append(f"{step.statement.place} was skipped. {said}")
        more = f" and {len(cut) - MAX_NOTED} more" if len(cut) > MAX_NOTED else ""
        places = "; ".join(cut[:MAX_NOTED]) + more
        return errors[:MAX_NOTED] + ([f"Cut short as scratch work: {places}."] if cut else [])
