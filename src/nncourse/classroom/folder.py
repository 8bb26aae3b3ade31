"""The output folder: its lock, and the files that were graded."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from nncourse.classroom.overrides import OVERRIDE_COLUMNS, Override
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult
from nncourse.settings import FILENAME
from nncourse.tables import Table

WRITTEN = (
    *("grades.csv", "upload.csv", "changes.csv", "class.html", "copies.html", "return.zip"),
    *("files", "results", "feedback"),
)


class _File(msgspec.Struct):
    kept_as: str
    seed: int | None = None


class EarlierResult(msgspec.Struct):
    """As much of a student's stored result as a later run needs. Older ones lack the last few."""

    name: str
    status: str
    mark: float | None
    seed: int
    out_of: float
    max_score: float
    points: dict[str, float | None]
    lessons: list[LessonResult]
    files: dict[str, _File]
    overrides: list[Override]
    sandboxed: bool
    fingerprints: dict[str, str]
    marking: list[Override] = []
    waiting: list[str] = []
    weights: dict[str, float] = {}
    rules: dict[str, str] = {}


@dataclass(frozen=True)
class OutputFolder:
    root: Path

    @property
    def settings(self) -> Path:
        return self.root / FILENAME

    @property
    def overrides(self) -> Path:
        return self.root / "overrides.csv"

    @property
    def upload(self) -> Path:
        return self.root / "upload.csv"

    @property
    def marking(self) -> Path:
        return self.root / "marking"

    @property
    def changes(self) -> Path:
        return self.root / "changes.csv"

    @property
    def returned(self) -> Path:
        return self.root / "return.zip"

    @property
    def seed(self) -> Path:
        return self.root / "seed.txt"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lifts the lock when its process ends, so a killed run leaves none."""
        for name in () if self.seed.exists() else WRITTEN:
            if (self.root / name).exists():
                raise UsageError(f"{self.root / name} would be overwritten. Use another --out.")
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.root / ".lock").acquire(timeout=0)
        except Timeout:
            raise UsageError(
                f"Another run is using {self.root}, which is locked until it ends. "
                "Wait for it, or use another --out."
            ) from None
        with lock:
            try:
                shutil.rmtree(self._incoming, ignore_errors=True)
                yield
            finally:
                shutil.rmtree(self._incoming, ignore_errors=True)

    def lay_out(self, settings: Path | None) -> None:
        """Keep a copy of the settings, and give the instructor a table of overrides to fill in."""
        if not self.overrides.exists():
            write_atomically(self.overrides, Table([OVERRIDE_COLUMNS]).to_bytes())
        if settings:
            content = settings.read_bytes()
            if self.settings.exists() and self.settings.read_bytes() != content:
                write_atomically(self.root / "former" / FILENAME, self.settings.read_bytes())
            write_atomically(self.settings, content)

    def stage(self, student: str, lesson: str, rank: int, files: dict[str, bytes]) -> Path:
        """Hold a draft's files apart, until it is known which draft counts."""
        folder = self._incoming / student / f"{lesson}-{rank}"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder

    def keep(self, student: str, staged: dict[str, Path]) -> None:
        """Lay out each lesson's files as `check --exercises` reads them."""
        folder = self.root / "files" / student
        shutil.rmtree(folder, ignore_errors=True)
        for lesson, path in staged.items():
            folder.mkdir(parents=True, exist_ok=True)
            path.rename(folder / lesson)

    def earlier_result(self, student: str) -> EarlierResult | None:
        try:
            stored = (self.root / "results" / f"{student}.json").read_bytes()
            return msgspec.json.decode(stored, type=EarlierResult)
        except (OSError, ValueError):
            return None

    def earlier_digest(self, result: EarlierResult, lesson: str) -> str:
        """From the kept file, since format 1 stored digests that covered a notebook's outputs."""
        path = self.root / result.files[lesson].kept_as if lesson in result.files else None
        return Answer.read(path).digest if path and path.is_file() else ""

    def students(self) -> set[str]:
        """Those who have a result or a page here."""
        paths = [*self.root.glob("results/*.json"), *self.root.glob("feedback/*.html")]
        return {path.stem for path in paths}

    def retire(self, student: str) -> None:
        """Move aside the result and the page of a student who is no longer in the download."""
        (self.root / "former").mkdir(exist_ok=True)
        for path in (self.root / "results" / f"{student}.json", self.page(student)):
            if path.exists():
                path.replace(self.root / "former" / path.name)

    def page(self, student: str) -> Path:
        return self.root / "feedback" / f"{student}.html"

    @property
    def _incoming(self) -> Path:
        return self.root / ".incoming"
