"""Sum up all that a task could reach: its code, and the functions and data that the code names.

This looks at the running program and not at its text. So a comment changes nothing, and a list
that another task has appended to does.
"""

import dis
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from nncourse.worker import fence, guards

MAX_BYTES = 5_000_000
# With these, code can reach what it does not name.
REFLECTION = {"globals", "vars", "eval", "exec", "modules", "import_module", "__import__"}
REFLECTION |= {"__globals__", "f_globals", "__subclasses__"}
TRANSPARENT = {*sys.stdlib_module_names, "numpy"}  # a pickle of their objects leaves nothing out


class Opaque(Exception):
    """Nothing can vouch that this object is as it was."""


def survey(tasks: dict[str, Any]) -> tuple[dict[str, str], int]:
    """Each task's digest, or "" if it can have none; and how often files have been used so far."""
    return {name: _digest(task) for name, task in tasks.items()}, fence.own_files_used


def _digest(task: Any) -> str:
    try:
        _Describer(sink := _Sink(), protocol=5).dump((task, _library_settings()))
    except Exception:  # `Opaque`, or whatever an object raises when it cannot be pickled
        return ""
    return sink.hash.hexdigest()


def _library_settings() -> list[object]:
    settings: list[object] = [np.geterr()]
    if keras := sys.modules.get("keras"):
        config, tf = keras.config, sys.modules["tensorflow"]
        settings += [config.floatx(), config.epsilon(), config.image_data_format()]
        settings += [config.max_epochs(), config.max_steps_per_epoch(), config.dtype_policy().name]
        settings += [tf.config.functions_run_eagerly(), keras.saving.get_custom_objects()]
    return settings


class _Sink:
    def __init__(self) -> None:
        self.hash, self._size = hashlib.sha256(), 0

    def write(self, data: Any) -> None:
        self._size += memoryview(data).nbytes
        if self._size > MAX_BYTES:
            raise Opaque
        self.hash.update(data)


class _Describer(pickle.Pickler):
    """A pickle gives a function or a class by its name. This spells out those of the student."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._seen: dict[int, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # Instructions, unlike bytes, say nothing of lines or of a docstring.
            steps = [(step.opname, step.argval) for step in dis.get_instructions(value)]
            counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
            flags = value.co_flags & ~getattr(inspect, "CO_HAS_DOCSTRING", 0)  # new in Python 3.14
            return steps, value.co_varnames, counts, flags, value.co_exceptiontable
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [type(value), value.__func__]
        if not _is_students(value):
            if isinstance(value, ModuleType):
                return value.__name__
            if isinstance(value, type) or type(value).__module__.partition(".")[0] in TRANSPARENT:
                return None
            raise Opaque
        if type(value).__module__ in guards.student_modules:
            return None  # an object of the student's class, which is pickled with that class
        if id(value) in self._seen:
            return self._seen[id(value)]
        self._seen[id(value)] = len(self._seen)
        return _contents(value)


def _is_students(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return module in guards.student_modules


def _contents(value: Any) -> list[Any]:
    if isinstance(value, type | ModuleType):
        members = vars(value).items()
        kept = {name: v for name, v in members if callable(v) or not name.startswith("__")}
        return [value.__name__, type(value), getattr(value, "__bases__", ()), kept]
    if not isinstance(value, FunctionType):  # such as a cache round a function
        raise Opaque
    names = sorted(set(_names_in(value.__code__)))
    if REFLECTION.intersection(names):
        raise Opaque
    # `sys.modules`, because an import inside the function names a module but binds no global.
    known = {name: sys.modules[name] for name in names if name in sys.modules}
    known |= {name: value.__globals__[name] for name in names if name in value.__globals__}
    named = {name: v for name, v in known.items() if name in value.__globals__ or _is_students(v)}
    closure = [cell.cell_contents for cell in value.__closure__ or ()]
    defaults = value.__defaults__, value.__kwdefaults__
    return [value.__code__, defaults, closure, vars(value), named, [*_patches(known, names, set())]]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _patches(values: Mapping[str, Any], names: list[str], seen: set[str]) -> Iterator[Any]:
    """What the student has put into libraries under these names, as `np.mean = mine` would."""
    for module in values.values():
        if isinstance(module, ModuleType) and module.__name__ not in seen:
            seen.add(module.__name__)
            inside = vars(sys.modules.get(module.__name__, module))
            found = {name: inside[name] for name in names if name in inside}
            yield from (item for item in found.items() if _is_students(item[1]))
            yield from _patches(found, names, seen)
