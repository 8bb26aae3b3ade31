"""The course's data sets, read from disk and shaped as `keras.datasets` shapes them.

While your work is being checked, the loaders give training data only: the test arrays are empty.
"""

import gzip
import io
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nncourse.course import Course
from nncourse.datafiles import find, is_held_out, modified, read_verified

if TYPE_CHECKING:
    from pandas import DataFrame

Pair = tuple[np.ndarray, np.ndarray]
UNKNOWN_WORD = 2
TABLES = (".csv", ".csv.gz", ".tsv")

_folder: Path | None = None
_on_withheld: Callable[[], None] | None = None


def read_from(folder: Path, on_withheld: Callable[[], None] | None = None) -> None:
    """For the grader. With `on_withheld`, test data is withheld and that hook is told so."""
    global _folder, _on_withheld
    _folder, _on_withheld = folder, on_withheld


def load_mnist() -> tuple[Pair, Pair]:
    """60,000 + 10,000 uint8 images of shape (28, 28), with their digits."""
    return _load("mnist", _table)


def load_mnist_rows(rows: int | None = None) -> tuple[Pair, Pair]:
    """MNIST ready for a network: float32 rows of 784 from 0 to 1, and one-hot labels."""

    def as_rows(part: dict[str, np.ndarray]) -> Pair:
        images = part["x"][:rows].reshape(-1, 784)
        pixels = np.divide(images, 255, out=aligned_zeros(images.shape, "float32"), dtype="float32")
        return pixels, np.eye(10, dtype="float32")[part["y"][:rows]]

    return _load("mnist", as_rows)


def load_fashion() -> tuple[Pair, Pair]:
    """20,000 + 5,000 uint8 images of clothes, of shape (28, 28), with their classes from 0 to 9."""
    return _load("fashion", _table)


def load_boston() -> tuple[Pair, Pair]:
    """404 + 102 districts of 13 columns, with their median prices in thousands of dollars."""
    return _load("boston", _table)


def load_imdb(num_words: int | None = None) -> tuple[Pair, Pair]:
    """20,000 + 5,000 reviews as lists of word ids, with labels: 1 is positive.

    Id 0 pads, 1 starts a review, 2 is an unknown word, and a word's id is its rank plus 3.
    Ids of `num_words` or more become 2.
    """

    def as_lists(part: dict[str, np.ndarray]) -> Pair:
        reviews = (ids.tolist() for ids in _reviews(part, num_words))
        return np.fromiter(reviews, dtype=object), part["y"].astype("int64")

    return _load("imdb", as_lists)


def load_imdb_vectors(dimension: int = 10000, rows: int | None = None) -> tuple[Pair, Pair]:
    """The reviews as uint8 multi-hot rows, with labels; at most `rows` of each part."""

    def as_vectors(part: dict[str, np.ndarray]) -> Pair:
        reviews = _reviews(part, dimension, rows)
        vectors = np.zeros((len(reviews), dimension), dtype="uint8")
        for vector, ids in zip(vectors, reviews, strict=True):
            vector[ids] = 1
        return vectors, part["y"][:rows].astype("float32")

    return _load("imdb", as_vectors)


def imdb_word_index() -> dict[str, int]:
    """Each word's rank in the training reviews: the commonest word is 1."""
    words = arrays("imdb_words")["text"].tobytes().decode().split("\n")
    return {word: rank for rank, word in enumerate(words, start=1)}


def table(name: str) -> "DataFrame":
    """A CSV file in `data/`, such as "plants_train", as a pandas DataFrame."""
    found, is_withheld = _locate(name, TABLES)
    return _parsed(*found)[: 0 if is_withheld else None].copy()


def arrays(name: str) -> dict[str, np.ndarray]:
    """The read-only arrays of an `.npz` in `data/`, such as "mnist_train"; or a CSV's columns."""
    found, is_withheld = _locate(name, (".npz", *TABLES))
    return {key: value[:0] if is_withheld else value for key, value in _unpacked(*found).items()}


def aligned_zeros(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """An array that starts at a multiple of 64 bytes, so that TensorFlow need not copy it."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, "uint8")
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _locate(name: str, suffixes: tuple[str, ...]) -> tuple[tuple[Path, str, int], bool]:
    """The file's folder, name and time. For withheld test data, those of the training data."""
    folder, is_withheld = _folder or Course.find().data, False
    if _on_withheld and is_held_out(name):
        _on_withheld()
        name, is_withheld = re.sub(r"(?i)_test\b", "_train", name), True
        if is_held_out(name):
            raise FileNotFoundError(f"There is no data file called {name} in data/")
    name = find(folder, name, suffixes)
    return (folder, name, modified(folder / name)), is_withheld


@cache
def _unpacked(folder: Path, name: str, stamp: int) -> dict[str, np.ndarray]:
    if name.lower().endswith(".npz"):
        unpacked = dict(np.load(io.BytesIO(read_verified(folder, name))))
    else:
        unpacked = {
            title: np.array(column) for title, column in _parsed(folder, name, stamp).items()
        }
    for array in unpacked.values():
        array.flags.writeable = False
    return unpacked


@cache
def _parsed(folder: Path, name: str, _stamp: int) -> "DataFrame":
    from nncourse.tables import read_frame

    content = read_verified(folder, name)
    return read_frame(name, gzip.decompress(content) if name.lower().endswith(".gz") else content)


def _load(name: str, shape: Callable[[dict[str, np.ndarray]], Pair]) -> tuple[Pair, Pair]:
    return shape(arrays(f"{name}_train")), shape(arrays(f"{name}_test"))


def _table(part: dict[str, np.ndarray]) -> Pair:
    return part["x"].copy(), part["y"].copy()


def _reviews(
    part: dict[str, np.ndarray], num_words: int | None, rows: int | None = None
) -> list[np.ndarray]:
    lengths = part["lengths"][:rows]
    ids = part["ids"][: lengths.sum()]
    if num_words is not None:
        ids = np.where(ids < num_words, ids, UNKNOWN_WORD)
    return np.split(ids, lengths.cumsum())[:-1]
