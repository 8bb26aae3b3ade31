"""The judge's record of `fit`, put together from what the worker sends as training happens."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from nncourse import wire

History = dict[str, list[float]]
MAX_FITS = 50  # whose rows are kept, for one model
MAX_BYTES = 256 * 2**20


class Rows(msgspec.Struct):
    """Rows that `fit` was given. `x` and `y` are kept only for a small table."""

    count: int
    batch_size: int
    x: Any
    y: Any
    largest: float = 0  # the size of the largest input among the first rows, if they were arrays


@dataclass
class Run:
    """All the fits of one model during a check, so a loop of one-epoch fits is one run."""

    model: wire.Handle
    first_weights: str  # a digest, or empty if the model was not yet built
    earlier_steps: int  # updates that the model had had before the check
    epochs: int = 0
    steps: int = 0
    parameters: int = 0
    rows_trained: int = 0  # a row counts each time that it is trained on
    learning_rates: list[float] = field(default_factory=list)
    history: History = field(default_factory=dict)
    fits: list[tuple[Rows | None, Rows | None]] = field(default_factory=list)  # trained, validated


class Began(msgspec.Struct, tag=True):
    model: Any
    weights: str
    earlier_steps: int


class Epoch(msgspec.Struct, tag=True):
    model: Any
    title: str
    logs: dict[str, float]
    learning_rate: float


class Ended(msgspec.Struct, tag=True):
    model: Any
    steps: int
    epochs: int
    parameters: int
    rows: tuple[Rows | None, Rows | None]


class Record:
    def __init__(self) -> None:
        self.runs: dict[int, Run] = {}  # by the model's handle
        self._size = 0

    def hear(self, packed: bytes) -> str:
        """Take in one part. Returns words on how far training has got, if it has moved on."""
        part = msgspec.convert(wire.unpack(packed, wire.as_handle), Began | Epoch | Ended)
        if not isinstance(part.model, wire.Handle):
            raise ValueError("a part of the record names no model")
        if isinstance(part, Began):
            self.runs.setdefault(part.model.key, Run(part.model, part.weights, part.earlier_steps))
        elif (run := self.runs.get(part.model.key)) is None or self._size > MAX_BYTES:
            pass
        elif isinstance(part, Ended):
            run.steps, run.parameters = run.steps + part.steps, part.parameters
            if trained := part.rows[0]:
                run.rows_trained += min(
                    part.epochs * trained.count, part.steps * trained.batch_size
                )
            if len(run.fits) < MAX_FITS:
                run.fits.append(part.rows)
                self._size += len(packed)
        else:
            self._size += len(packed)
            run.epochs += 1
            run.learning_rates = sorted({*run.learning_rates, part.learning_rate})
            for name, value in part.logs.items():
                run.history.setdefault(name, []).append(value)
            return f"{part.title}, loss {part.logs.get('loss', 0):.3f}"
        return ""
