"""Answer the judge's requests: run the file, call functions, and send back plain data."""

import contextlib
import importlib
import os
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

import numpy as np
from msgspec import msgpack

from nncourse import datasets, wire
from nncourse.errors import UsageError
from nncourse.wire import Call, Event, Failure, Function, Handle, Load, Repair, Start, Value
from nncourse.worker import fence, guards, imports, seeding
from nncourse.worker.allowance import stop_training_while_loading
from nncourse.worker.loading import Loader
from nncourse.worker.repair import Repairer


def import_libraries(keras: bool, data: str | None) -> None:
    if keras:
        # Keras imports these if it can, and a worker seldom needs them.
        unwanted = dict.fromkeys(["matplotlib", "IPython", "pandas", "scipy", "jax", "torch"])
        sys.modules.update(unwanted)  # type: ignore[arg-type]
        importlib.import_module("nncourse.worker.training.recorder")
        for name in unwanted:
            del sys.modules[name]
        # This fills a registry that each worker's first op would otherwise fill. It runs no op.
        sys.modules["tensorflow.python.framework.kernels"].get_registered_kernels_for_op("Add")
    if keras and data:
        importlib.import_module("matplotlib.pyplot")
        datasets.read_from(Path(data))
        for path in Path(data).glob("*_train.npz"):
            with contextlib.suppress(UsageError):  # the lesson that needs the file reports it
                datasets.arrays(path.stem)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    sending, worker = threading.Lock(), os.getpid()

    def send(reply: wire.Reply) -> None:
        if os.getpid() == worker:  # and not a copy that the student forked
            with sending:
                wire.send(replies, reply)

    def receive() -> Any:
        return msgpack.decode(wire.receive(requests, limit=np.inf), type=wire.Request)

    if hasattr(os, "register_at_fork"):  # or the judge would not hear of this process's death
        nowhere, channel = os.open(os.devnull, os.O_RDWR), replies.fileno()
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, channel))
    with contextlib.suppress(EOFError, ConnectionError):
        start = receive()
        guards.install(send, start.memory_bytes)
        host = Host(start)
        send(Value())
        while os.getpid() == worker:
            reply = host.answer(receive())
            reply.output = guards.output.take()
            send(reply)


class Host:
    """One student's module, and the objects that the judge holds handles to."""

    def __init__(self, start: Start) -> None:
        self.kept: list[Any] = []
        self.handles: dict[int, Handle] = {}  # by the object's id
        self.loader = Loader(start.folder)
        self.repairer: Repairer | None = None

        os.makedirs(start.folder, exist_ok=True)
        os.chdir(start.folder)
        # An import may already have made `tempfile` choose its folder.
        os.environ["TMPDIR"] = tempfile.tempdir = start.folder
        sys.path.append(start.folder)
        for name, content in start.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)

        withheld = "while your work is checked, the loaders give training data only."
        datasets.read_from(Path(start.data), lambda: guards.note(withheld))
        self.recorder = None
        if start.keras:
            from nncourse.worker.training import recorder

            self.recorder = recorder
            recorder.install(start.fast_loop, self._send_record)
            stop_training_while_loading()
        imports.install(start.folder, start.libraries)
        fence.install(start.folder)
        seeding.reseed(0)

    def answer(self, request: Load | Call | Repair) -> Value | Failure:
        try:
            if isinstance(request, Load):
                return Value(msgpack.encode(self.loader.load(request)))
            if isinstance(request, Repair):
                return Value(msgpack.encode((self._repair(request), time.process_time())))
            return Value(self._call(request))
        except BaseException as error:
            return self.loader.cause_of(error)

    def _repair(self, request: Repair) -> tuple[int, str] | None:
        def replay(calls: list[Call]) -> list[bytes]:
            self.kept, self.handles = [], {}
            return [self._call(call) for call in calls]

        if request.search:
            self.repairer = Repairer(request.search, self.loader.names, replay)
        if request.rewinds or not self.repairer:
            replay([])
            return None
        return self.repairer.next(request.seconds)

    def _send_record(self, part: dict[str, Any]) -> None:
        guards.tell(Event("training", data=wire.pack(part, self._keep)))

    def _call(self, request: Call) -> bytes:
        if request.seed is not None:
            seeding.reseed(request.seed)
            if self.recorder:
                self.recorder.snapshots.clear()
        arguments, keywords = wire.unpack(request.arguments, self._resolve)
        if request.function.is_method:
            function, arguments = getattr(arguments[0], request.function.name), arguments[1:]
        else:
            function = self._find(request.function)
        if request.function.module:
            result = function(*arguments, **keywords)
        else:
            before = self._snapshot((arguments, keywords))
            result = function(*arguments, **keywords)
            if self._snapshot((arguments, keywords)) != before:
                raise guards.Forbidden(
                    f"{request.function.name} changed an argument that it was given, so the "
                    "caller's data is no longer the same. `x += ...`, `x[i] = ...`, `append`, "
                    "`sort` and `shuffle` work in place: compute a new value, or copy first. "
                    "A copy of a list still holds the very same lists and arrays."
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
        if function.name not in self.loader.names:
            raise NameError(f"name {function.name!r} is not defined", name=function.name)
        return self.loader.names[function.name]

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
        if id(value) in self.handles:
            return self.handles[id(value)]
        description = type(value).__name__
        if isinstance(value, np.ndarray):
            # Too large to compare before and after a call, so it is locked instead.
            value.flags.writeable = False
            description = f"{value.dtype} {value.shape}"
        self.kept.append(value)
        is_own = type(value).__module__ in guards.student_modules
        return self.handles.setdefault(id(value), Handle(len(self.kept) - 1, description, is_own))
