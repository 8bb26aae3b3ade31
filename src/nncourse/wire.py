"""What the judge and a worker say to each other: plain data in length-prefixed frames."""

import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any, Literal

import numpy as np
from msgspec import Struct, msgpack

from nncourse.reading.statements import Statement

MAX_ARRAY_BYTES = 32 * 2**20  # larger arrays stay in the worker
MAX_FRAME_BYTES = 64 * 2**20
HEADER = struct.Struct("!Q")
ARRAY, TUPLE, HANDLE, FUNCTION, GENERATOR = range(5)
STOPPED = "Stopped"  # the kind of a failure that is in the grader's own words


@dataclass(frozen=True, eq=False)
class Handle:
    """A model, a figure or another object that stays in the worker."""

    key: int
    description: str
    is_own: bool  # its class is the student's

    def __repr__(self) -> str:
        return f"<{self.description}>"


class Function(Struct, frozen=True):
    """A function that the worker finds by name. An empty module means the student's file."""

    module: str
    name: str
    is_method: bool = False  # of the first argument


class Start(Struct, tag=True):
    folder: str  # where the student's files go and their code runs
    data: str
    memory_bytes: int
    files: dict[str, bytes] = {}  # the student's modules, and the lesson's probes
    libraries: list[str] = []  # that the assignment adds to the usual ones
    keras: bool = False
    fast_loop: bool = True


class Failure(Struct, tag=True):
    """The student's code raised, exited or broke a rule of the course."""

    kind: str  # the exception's class
    message: str
    place: str = ""
    trace: list[str] = []
    function: str = ""  # the student's innermost function
    calls: list[tuple[str, str]] = []  # each call between their functions: from where, and of what
    output: str = ""
    values: str = ""  # of the names on the line that failed, in words
    suggestion: str = ""  # the name that was probably meant


class StudentError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Load(Struct, tag=True):
    """Run the student's file. The reply's value is a `TaskState` for each task, by name."""

    filename: str
    statements: list[Statement]
    tasks: list[str]
    fatal: dict[int, Failure]  # by position, the statements that ended an earlier worker


class TaskState(Struct):
    """What running the file left under a task's name."""

    place: str = ""  # empty if nothing bound it
    is_stub: bool = False
    failure: Failure | None = None  # of a later definition, which was skipped
    is_callable: bool = False
    uses: list[str] = []  # the other tasks that its code names
    remarks: list[str] = []  # about the globals that it reads, to be shown if it fails


class Call(Struct, tag=True):
    function: Function
    arguments: bytes
    seed: int | None  # given when a check begins
    keep: bool = False  # answer with a handle, whatever the value is


class Search(Struct):
    """A task that failed, for `worker.repair` to edit."""

    code: str
    calls: list[Call]  # those of the check that failed
    line: int = 0  # of the code, if one raised
    shift: float = 0  # how far a number was from the right one, if that was the failure


class Repair(Struct, tag=True):
    """Try edits for this long. The reply has the first promising one, and the worker's CPU time."""

    search: Search | None = None  # None goes on with the last
    seconds: float = 0
    rewinds: bool = False  # only forget the handles, so that a check's calls can be made again


class Value(Struct, tag=True):
    value: bytes = b"\xc0"
    output: str = ""


class Event(Struct, tag=True):
    """News from a worker that is still busy."""

    kind: Literal[
        "place",  # the line that is running
        "statement",  # the position of the top-level statement that is about to run
        "importing",  # a library, whose time is not the student's; no text when that is over
        "note",  # for the student
        "concern",  # for the instructor
        "outside",  # the result may depend on something outside the worker
        "training",  # `data` is a part of the record of `fit`
    ]
    text: str = ""
    data: bytes = b""


Request = Start | Load | Call | Repair
Reply = Value | Failure | Event


def send(stream: IO[bytes], message: Request | Reply) -> None:
    body = msgpack.encode(message)
    stream.write(HEADER.pack(len(body)))
    stream.write(body)
    stream.flush()


def receive(stream: IO[bytes], limit: float = MAX_FRAME_BYTES) -> bytes:
    header = stream.read(HEADER.size)
    if len(header) < HEADER.size:
        raise EOFError
    (size,) = HEADER.unpack(header)
    if size > limit:
        raise ValueError(f"a reply of {size >> 20} MB is over the limit")
    if len(body := stream.read(size)) < size:
        raise EOFError
    return body


def pack(value: Any, other: Callable[[Any], Any], max_array: float = math.inf) -> bytes:
    """Encode plain data. `other` turns anything else into plain data, a Handle or a Function."""

    def extension(code: int, *fields: Any) -> msgpack.Ext:
        return msgpack.Ext(code, msgpack.encode(fields))

    def plain(item: Any) -> Any:
        match item:
            case None | bool():
                return item
            case np.generic() if item.dtype.kind in "biuf":
                return float(item) if item.dtype.kind == "f" else item.item()
            case int() if -(2**63) <= item < 2**63:
                return int(item)
            case float():
                return float(item)
            case str():
                return item.encode(errors="replace").decode()
            case np.ndarray() if item.dtype.kind in "biuf" and item.nbytes <= max_array:
                return extension(ARRAY, item.dtype.str, item.shape, np.asarray(item).tobytes())
            case np.ndarray() if item.dtype.kind in "OU":
                return plain(item.tolist())
            case tuple():
                return extension(TUPLE, *map(plain, item))
            case list() | range():
                return [plain(part) for part in item]
            case Mapping() if all(isinstance(key, str | int) for key in item):
                return {plain(key): plain(part) for key, part in item.items()}
            case Handle():
                return extension(HANDLE, item.key, item.description, item.is_own)
            case Function():
                return extension(FUNCTION, item.module, item.name)
        return item if isinstance(item, msgpack.Ext) else plain(other(item))

    return msgpack.encode(plain(value))


def unpack(packed: bytes, other: Callable[[int, list[Any]], Any]) -> Any:
    """Decode plain data. `other` gets the code and fields of a handle or a function."""

    def extension(code: int, payload: memoryview) -> Any:
        fields = decoder.decode(payload)
        if code == ARRAY:
            dtype, shape, content = fields
            if np.dtype(str(dtype)).kind not in "biuf":
                raise ValueError(f"an array of {dtype} is not numbers")
            return np.frombuffer(content, dtype).reshape(shape).copy()
        return tuple(fields) if code == TUPLE else other(code, fields)

    decoder = msgpack.Decoder(ext_hook=extension)
    return decoder.decode(packed)


def as_handle(code: int, fields: list[Any]) -> Handle:
    """For `unpack` in the judge, where nothing that a worker sends may become a function."""
    key, description, is_own = fields
    return Handle(int(key), str(description)[:80], bool(is_own))


def describe(value: Any, depth: int = 0) -> str:
    """A value in a few characters, for a message: `<uint8 (5, 28, 28)>`."""
    match value:
        case np.ndarray() if value.size <= 4 and value.dtype.kind in "biuf" and value.size:
            return f"array({describe(value.tolist(), -1)})"
        case np.ndarray():
            return f"<{value.dtype} {value.shape}>"
        case list() | tuple() if len(value) > 6 or depth > 1:
            kind = " strings" if value and isinstance(value[0], str) else ""
            return f"<{type(value).__name__} of {len(value)}{kind}>"
        case list() | tuple():
            inside = ", ".join(describe(part, depth + 1) for part in value)
            return (
                f"[{inside}]"
                if isinstance(value, list)
                else f"({inside}{',' if len(value) == 1 else ''})"
            )
        case dict():
            more = ", ..." if len(value) > 4 else ""
            return f"<dict of {', '.join(map(str, list(value)[:4]))}{more}>"
        case float():
            return f"{value:.4g}"
        case np.random.Generator():
            return "rng"
    return getattr(value, "__name__", None) or repr(value)[:80]
