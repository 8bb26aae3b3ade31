"""Hold a student's imports to the course's list of libraries, and put off those never used."""

import builtins
import contextlib
import importlib
import sys
import types
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

from nncourse.libraries import COURSE_MODULES, LIBRARIES, is_library
from nncourse.wire import Event
from nncourse.worker import guards

_stock_import, _stock_import_module = builtins.__import__, importlib.import_module
_put_off: list[str] = []


class NotInstalled(ModuleNotFoundError):
    """A library on the list is missing from this machine, which is no fault of the student's."""


class PutOff(types.ModuleType):
    """Stands for a library until it is used. Every stub imports pyplot, and few tasks need it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        _put_off.append(name)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self.__module(), attribute)

    def __setattr__(self, attribute: str, value: Any) -> None:
        setattr(self.__module(), attribute, value)

    def __module(self) -> types.ModuleType:
        with _importing_library(self.__name__):
            return _stock_import_module(self.__name__)


@contextlib.contextmanager
def _importing_library(name: str) -> Iterator[None]:
    package = name.partition(".")[0]
    earlier = [other for other in _put_off if other.partition(".")[0] == package]
    if name in sys.modules and not earlier:
        yield
        return
    guards.tell(Event("importing", name))
    try:
        for other in earlier:
            _put_off.remove(other)
            with contextlib.suppress(ImportError):  # its own first use will say so
                _stock_import_module(other)
        yield
    except ModuleNotFoundError as error:
        if error.name == package and package not in sys.stdlib_module_names:
            raise NotInstalled(package) from error
        raise
    finally:
        guards.tell(Event("importing"))


def install(folder: str, added: list[str]) -> None:
    def vetted(name: str, parts: Sequence[str], frame: types.FrameType) -> Any:
        package = name.partition(".")[0]
        if frame.f_code.co_filename not in guards.student_files or not package:
            return contextlib.nullcontext()
        if package == "nncourse":
            _vet_own([f"{name}.{part}" for part in parts] or [name], frame)
        if is_library(package, added):
            return _importing_library(name)
        importlib.invalidate_caches()  # `%%writefile` may have made it just now
        if PathFinder.find_spec(package, [folder]) is None:
            raise ModuleNotFoundError(
                f"An answer cannot import {package!r}. It can use Python's own "
                f"modules, files of yours beside it, and {', '.join([*LIBRARIES, *added])}.",
                name=package,
            )
        return contextlib.nullcontext()

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        frame = sys._getframe(1)
        if level or frame.f_code.co_filename not in guards.student_files:
            return _stock_import(name, globals, locals, fromlist, level)
        with vetted(name, fromlist or (), frame):
            return _stock_import(name, globals, locals, fromlist, level)

    def import_module(name: str, package: str | None = None) -> types.ModuleType:
        with vetted(name, (), sys._getframe(1)):
            return _stock_import_module(name, package)

    builtins.__import__, importlib.import_module = import_, import_module


def _vet_own(names: list[str], frame: types.FrameType) -> None:
    for name in names:
        part = name.partition(".")[2].partition(".")[0]
        if part and part not in (*COURSE_MODULES, "*"):
            if find_spec(f"nncourse.{part}"):
                where = guards.student_place(frame)
                guards.tell(Event("concern", f"{where} imports {name}, a part of the grader."))
            raise ImportError(
                f"An answer cannot import {name}. "
                f"From nncourse it can use {' and '.join(COURSE_MODULES)}."
            )
