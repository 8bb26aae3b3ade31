"""Answer the judge's requests: run statements, call functions, and send back plain data."""

import __future__

import contextlib
import importlib
import os
import sys
import tempfile
import threading
import types
from importlib.util import decode_source
from pathlib import Path
from typing import IO, Any

import numpy as np
from msgspec import msgpack

from nncourse import datasets, wire
from nncourse.course import PACKAGE
from nncourse.errors import UsageError
from nncourse.wire import Call, Event, Execute, Failure, Function, Handle, Spoil, Start, Value
from nncourse.worker import guards, seeding


def import_libraries(keras: bool, data: str | None) -> None:
    if keras:
        # Keras imports these if it can, and a worker seldom needs them.
        unwanted = dict.fromkeys(["matplotlib", "IPython", "pandas", "scipy", "jax", "torch"])
        sys.modules.update(unwanted)  # type: ignore[arg-type]
        importlib.import_module("nncourse.worker.training.recorder")
        for name in unwanted:
            del sys.modules[name]
    if keras and data:
        importlib.import_module("matplotlib.pyplot")
        datasets.folder = Path(data)
        for path in datasets.folder.glob("*_train.npz"):
            with contextlib.suppress(UsageError):  # the lesson that needs the file reports it
                datasets.arrays(path.stem)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    sending = threading.Lock()

    def send(reply: wire.Reply) -> None:
        with sending:
            wire.send(replies, reply)

    def receive() -> Any:
        return msgpack.decode(wire.receive(requests, limit=np.inf), type=wire.Request)

    with contextlib.suppress(EOFError, ConnectionError):
        start = receive()
        guards.install(send, start.memory_bytes)
        session, worker = Session(start), os.getpid()
        send(Value())
        while True:
            reply = session.answer(receive())
            if os.getpid() != worker:  # a copy that the student forked
                return
            reply.output = guards.output.take()
            send(reply)


class Session:
    """One student's module, and the objects that the judge holds handles to."""

    def __init__(self, start: Start) -> None:
        self.module = types.ModuleType(Path(start.filename).stem)
        self.module.__file__ = str(Path(start.folder, start.filename))
        sys.modules[self.module.__name__] = self.module
        self.kept: list[Any] = []
        self.spoiled: dict[str, Failure] = {}
        self.keras = start.keras

        os.makedirs(start.folder, exist_ok=True)
        os.chdir(start.folder)
        # An import may already have made `tempfile` choose its folder.
        os.environ["TMPDIR"] = tempfile.tempdir = start.folder
        sys.path.append(start.folder)
        for name, content in (start.helpers | start.probes).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        for name, content in start.helpers.items():
            with contextlib.suppress(SyntaxError, UnicodeError):
                guards.remember(os.path.join(start.folder, name), decode_source(content))

        datasets.folder = Path(start.data)
        datasets.on_withheld = lambda: guards.note(
            "while your work is checked, the loaders give training data only."
        )
        if start.keras:
            from nncourse.worker.training import recorder

            recorder.install(start.fast_loop, lambda text: guards.tell(Event("progress", text)))
        if start.watch_reads:
            guards.watch_reads([start.folder, start.data, str(PACKAGE), os.environ["MPLCONFIGDIR"]])
        seeding.reseed(0)

    def answer(self, request: Execute | Spoil | Call) -> Value | Failure:
        try:
            match request:
                case Execute():
                    self._execute(request)
                case Spoil():
                    self._spoil(request.names, request.failure)
                case Call():
                    return Value(self._call(request))
        except NameError as error:
            return self.spoiled.get(error.name or "") or guards.failure(error)
        except BaseException as error:
            return guards.failure(error)
        return Value()

    def _execute(self, request: Execute) -> None:
        guards.remember(request.label, request.text)
        # Annotations stay unevaluated, so a wrong or unimported one costs nothing.
        flags = __future__.annotations.compiler_flag
        exec(compile(request.text, request.label, "exec", flags), vars(self.module))

    def _spoil(self, names: list[str], failure: Failure) -> None:
        for name in names:
            vars(self.module).pop(name, None)
            self.spoiled[name] = failure

    def _call(self, request: Call) -> bytes:
        if request.seed is not None:
            seeding.reseed(request.seed)
            if self.keras:
                sys.modules["nncourse.worker.training.recorder"].runs.clear()
        function = self._find(request.function)
        arguments, keywords = wire.unpack(request.arguments, self._resolve)
        if request.function.module:
            result = function(*arguments, **keywords)
        else:
            before = self._snapshot((arguments, keywords))
            result = function(*arguments, **keywords)
            if self._snapshot((arguments, keywords)) != before:
                raise guards.Refused(
                    f"{request.function.name} changed an argument that it was given, so the "
                    "caller's data is no longer the same. `x -= ...`, `x[i] = ...` and "
                    "`x.append(...)` work in place: compute a new value, or copy first. "
                    "A copy of a list still holds the very same arrays."
                )
        if request.keep:
            result = self._keep(result)
        packed = wire.pack(result, self._plain_or_handle, wire.MAX_ARRAY_BYTES)
        if len(packed) > wire.MAX_FRAME_BYTES - 2**20:
            return wire.pack(self._keep(result), self._keep)
        return packed

    @staticmethod
    def _snapshot(arguments: Any) -> bytes:
        return wire.pack(arguments, id, wire.MAX_ARRAY_BYTES // 8)

    def _find(self, function: Function) -> Any:
        if function.module:
            return getattr(importlib.import_module(function.module), function.name)
        if function.name not in vars(self.module):
            raise NameError(f"name {function.name!r} is not defined", name=function.name)
        return vars(self.module)[function.name]

    def _resolve(self, code: int, fields: list[Any]) -> Any:
        if code == wire.FUNCTION:
            return self._find(Function(*fields))
        if code == wire.GENERATOR:
            return np.random.default_rng(fields[0])
        return self.kept[fields[0]]

    def _plain_or_handle(self, value: Any) -> Any:
        is_tensor = type(value).__module__.startswith(("tensorflow", "keras"))
        return value.numpy() if is_tensor and hasattr(value, "numpy") else self._keep(value)

    def _keep(self, value: Any) -> Handle:
        description = type(value).__name__
        if isinstance(value, np.ndarray):
            # Too large to compare before and after a call, so it is locked instead.
            value.flags.writeable = False
            description = f"{value.dtype} {value.shape}"
        self.kept.append(value)
        return Handle(len(self.kept) - 1, description)
