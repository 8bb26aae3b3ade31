"""Talk to a worker that holds the student's program, and replace the worker when it dies."""

import msgspec

from nncourse import wire
from nncourse.course import Lesson
from nncourse.errors import GraderFault
from nncourse.judge import watchdog
from nncourse.judge.launch import Launcher, Worker, startup_fault
from nncourse.judge.options import Cancelled, Options
from nncourse.reading.program import Piece, Program
from nncourse.reading.statements import Broken
from nncourse.wire import Event, Execute, Failure, Spoil, Start, Value

LOAD_SECONDS = 15
MAX_NOTES = 8
STOPPED = "Stopped"  # the kind of failure that the judge itself reports
CRASHED = (
    "Python itself ended here, with no exception. The usual causes are a call that exits, "
    "recursion without end, and running out of memory."
)
REPLIES = msgspec.msgpack.Decoder(wire.Reply)


class StudentError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def try_worker(launcher: Launcher) -> None:
    """Raise GraderFault unless a worker starts and can read the data."""
    worker = launcher.worker(keras=False)
    data = str(launcher.course.data)
    try:
        wire.send(worker.requests, Start(worker.folder, data, watchdog.MEMORY_BYTES))
        wire.receive(worker.replies)
        read = wire.Function("nncourse.datafiles", "checksums")
        wire.send(worker.requests, wire.Call(read, wire.pack(([data], {}), str), 0))
        if isinstance(reply := REPLIES.decode(wire.receive(worker.replies)), Failure):
            raise GraderFault(f"A worker cannot read the data ({reply.message}).")
    except (EOFError, OSError) as error:
        raise startup_fault(worker.log) from error
    finally:
        worker.stop()


class Connection:
    def __init__(
        self, lesson: Lesson, program: Program, launcher: Launcher, options: Options
    ) -> None:
        self.lesson, self.program, self.launcher, self.options = lesson, program, launcher, options
        self.notes: list[str] = []
        self.generation = 0  # handles from an earlier one are void
        self._live: tuple[Worker, watchdog.Watchdog] | None = None
        self._fatal: dict[Piece, Failure] = {}

    def open(self, seconds: float) -> None:
        """Have a worker ready, with this much CPU time for what is asked of it next."""
        while self._live is None:
            self._start()
            self._load()
        self._live[1].allow(seconds)

    def close(self) -> None:
        if self._live:
            (worker, dog), self._live = self._live, None
            dog.stop()
            worker.stop()
            self.generation += 1

    def request(self, request: wire.Request) -> Value:
        if self._live is None:
            raise StudentError(Failure(STOPPED, CRASHED))
        (worker, dog), place = self._live, ""
        dog.waiting = True
        try:
            wire.send(worker.requests, request)
            while isinstance(reply := REPLIES.decode(wire.receive(worker.replies)), Event):
                place = reply.text if reply.kind == "place" else place
                self._hear(reply)
        except (EOFError, OSError, ValueError, RecursionError) as error:
            fault = startup_fault(worker.log) if isinstance(request, Start) else None
            self.close()
            if dog.reason == watchdog.CANCELLED:
                raise Cancelled from None
            if dog.reason == watchdog.OVERLOADED:
                fault = GraderFault("This machine is too busy to finish a check in time.")
            if fault:
                raise fault from error
            self._hear(Event("uncacheable"))
            raise StudentError(Failure(STOPPED, dog.reason or CRASHED, place[:200])) from None
        dog.waiting = False
        if isinstance(reply, Value):
            return reply
        if reply.kind.endswith(("MemoryError", "ResourceExhaustedError")):
            self.close()
            self._hear(Event("uncacheable"))
            reply.kind, reply.message = STOPPED, watchdog.OUT_OF_MEMORY
        raise StudentError(reply)

    def _hear(self, event: Event) -> None:
        text = event.text[:300]
        if event.kind == "progress":
            self.options.on_progress(text)
        elif event.kind == "note" and text not in self.notes and len(self.notes) < MAX_NOTES:
            self.notes.append(text)
        elif event.kind == "uncacheable" and self.options.on_uncacheable:
            self.options.on_uncacheable()

    def _start(self) -> None:
        keras = self.lesson.uses_keras or self.program.uses_keras
        if keras:
            self.options.on_progress("starting TensorFlow")
        worker = self.launcher.worker(keras)
        self._live = worker, watchdog.Watchdog(worker, self.options.cancel)
        probes = [self.lesson.probes] if self.lesson.probes.is_file() else []
        start = Start(
            folder=worker.folder,
            data=str(self.launcher.course.data),
            memory_bytes=watchdog.MEMORY_BYTES,
            filename=self.lesson.filename,
            helpers=self.program.answer.helpers,
            probes={path.name: path.read_bytes() for path in probes},
            keras=keras,
            fast_loop=self.options.fast_loop,
            watch_reads=self.options.on_uncacheable is not None,
        )
        self.request(start)

    def _load(self) -> None:
        """Run the statements that the tasks need. One that ends the worker is not tried again."""
        for piece in self.program.needed:
            assert self._live
            names = sorted(self.program.binds[piece])
            self._live[1].allow(LOAD_SECONDS)
            try:
                if isinstance(piece, Broken):
                    self.request(Spoil(names, Failure(STOPPED, piece.message, piece.place)))
                elif piece in self._fatal:
                    self.request(Spoil(names, self._fatal[piece]))
                else:
                    self.request(Execute(piece.label, piece.text))
            except StudentError as error:
                if piece in self._fatal:
                    raise  # the worker dies whatever it is asked
                error.failure.place = error.failure.place or piece.place
                if "*" in names:
                    self._hear(Event("note", f"{piece.place}: {error.failure.message}"))
                if self._live is None:
                    self._fatal[piece] = error.failure
                    return
                self.request(Spoil(names, error.failure))
