"""The output folder's memory: the seed, the files that were graded, and every verdict so far."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nncourse.classroom.settings import OVERRIDE_COLUMNS
from nncourse.classroom.tables import Table, read_text
from nncourse.errors import UsageError
from nncourse.files import write_atomically
from nncourse.reading.answer import Answer
from nncourse.results import LessonResult


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def settings(self) -> Path:
        return self.root / "settings.toml"

    @property
    def overrides(self) -> Path:
        return self.root / "overrides.csv"

    @property
    def upload(self) -> Path:
        return self.root / "upload.csv"

    def open(self, seed: int | None) -> int:
        """Claim the folder, and give its seed: the one given, the stored one or a new one."""
        stored = self.root / "seed.txt"
        if not stored.exists():
            for name in ("grades.csv", "upload.csv", "class.html", "files", "results", "feedback"):
                if (self.root / name).exists():
                    raise UsageError(f"{self.root / name} would be overwritten. Use another --out.")
            seed = secrets.randbelow(10**9) if seed is None else seed
        elif seed is None:
            if not (text := read_text(stored).strip()).isdecimal():
                raise UsageError(f"{stored} is damaged. Give --seed: each result records it.")
            seed = int(text)
        write_atomically(stored, b"%d\n" % seed)
        if not self.overrides.exists():
            write_atomically(self.overrides, Table([OVERRIDE_COLUMNS]).to_bytes())
        return seed

    def keep(self, student: str, answers: dict[str, Answer]) -> dict[str, str]:
        """Lay out each lesson's files as `check --exercises` reads them; give where they are."""
        folder = Path("files", student)
        shutil.rmtree(self.root / folder, ignore_errors=True)
        for lesson, answer in answers.items():
            for name, content in {**answer.helpers, answer.name: answer.content}.items():
                write_atomically(self.root / folder / lesson / name, content)
        return {name: (folder / name / answer.name).as_posix() for name, answer in answers.items()}

    def verdict(self, key: str) -> LessonResult | None:
        try:
            return msgspec.json.decode(self._verdict_path(key).read_bytes(), type=LessonResult)
        except (FileNotFoundError, ValueError):  # a power cut can leave an empty file
            return None

    def save_verdict(self, key: str, result: LessonResult) -> None:
        write_atomically(self._verdict_path(key), msgspec.json.encode(result))

    def _verdict_path(self, key: str) -> Path:
        return self.root / "verdicts" / f"{key}.json"

    def retire_all_but(self, students: set[str]) -> list[str]:
        """Move aside the results of students who are no longer in the download; name them."""
        paths = [*self.root.glob("results/*.json"), *self.root.glob("feedback/*.html")]
        former = [path for path in paths if path.stem not in students]
        for path in former:
            (self.root / "former").mkdir(exist_ok=True)
            path.replace(self.root / "former" / path.name)
        return sorted({path.stem for path in former})
