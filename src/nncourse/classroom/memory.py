"""What an output folder remembers of its assignment, in `assignment.json`."""

import html
import re
import secrets
from typing import Literal

import msgspec

from nncourse.classroom.folder import OutputFolder
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.files import read_text, write_atomically
from nncourse.results import Points
from nncourse.settings import UNTITLED, Settings

FILENAME = "assignment.json"


class Basis(msgspec.Struct, frozen=True):
    """The work that an override was written for, and what the checks gave it."""

    digest: str
    score: Points | None


class Description(msgspec.Struct):
    """What tells one assignment from another."""

    title: str = ""
    lessons: list[str] = []
    column: str = ""  # of the gradebook
    download: str = ""  # its name
    contents: str = ""  # a digest of the names and sizes in it
    students: list[str] = []
    handed_in: list[str] = []  # the lessons on which anyone had begun

    def difference(self, new: "Description", is_chosen: bool, is_edited: bool) -> str:
        """Why `new` is another assignment, or nothing if it is not.

        `is_chosen`: its lessons are not simply all. `is_edited`: its settings are the folder's own.
        """
        if self.handed_in and not set(self.handed_in) & set(new.handed_in):
            return f"it holds work on {', '.join(self.handed_in)}, and this run has none"
        if self.students and not set(self.students) & set(new.students):
            return "none of its students is in this download"
        if (
            not is_edited
            and self.title not in ("", UNTITLED, new.title)
            and self.lessons != new.lessons
        ):
            return f"it is {self.title!r}, on {', '.join(self.lessons)}"
        if self.contents in ("", new.contents):
            return ""
        if self.column and new.column and self.column != new.column:
            return f"its marks went to {self.column!r}, and this is another download and column"
        if not is_edited and (self.title, {*self.lessons}) != (new.title, {*new.lessons}):
            return f"it is {self.title!r}, on {', '.join(self.lessons)}, from another download"
        if not is_chosen and self.download != new.download and {*new.handed_in} - {*self.handed_in}:
            return f"it came from {self.download}, and this download has work on other lessons"
        return ""


class Memory(msgspec.Struct):
    format: Literal[2] = 2
    assignment: Description = msgspec.field(default_factory=Description)
    weighted: list[str] = []  # the lessons that the settings listed
    settings_from: str = ""  # the file that they were last copied from
    maximum: float | None = None
    is_published: bool = False  # feedback has been written, so students may know the seeds
    seeds: dict[str, int] = {}  # by the answer's digest
    overrides: dict[str, Basis] = {}
    marked_texts: dict[str, str] = {}  # for each row of a marking sheet, its answer's digest

    @classmethod
    def read(cls, folder: OutputFolder, course: Course) -> "Memory":
        path = folder.root / FILENAME
        if not path.exists():
            return _from_format_1(folder, course)
        try:
            return msgspec.json.decode(read_text(path), type=cls)
        except ValueError as error:
            raise UsageError(f"{path} is damaged ({error}). Delete it to rebuild it.") from error

    def save(self, folder: OutputFolder) -> None:
        write_atomically(folder.root / FILENAME, msgspec.json.encode(self))

    def assign_seeds(self, folder: OutputFolder, given: int | None, digests: set[str]) -> int:
        """Work that arrives after feedback went out gets inputs that nobody has seen.

        Returns the folder's own seed, which its first run had.
        """
        fresh = first = secrets.randbelow(10**9) if given is None else given
        if given is not None:
            self.seeds = {}
        elif folder.seed.exists():
            if not (text := read_text(folder.seed).strip()).isdecimal():
                raise UsageError(f"{folder.seed} is damaged. Give --seed: each result records it.")
            first = int(text)
        write_atomically(folder.seed, b"%d\n" % first)
        self.seeds = dict.fromkeys(digests, fresh if self.is_published else first) | self.seeds
        return first


def _from_format_1(folder: OutputFolder, course: Course) -> Memory:
    """Such a folder kept only its results, so work out the rest from those."""
    memory, last = Memory(), None
    described = memory.assignment
    for student in sorted(path.stem for path in folder.root.glob("results/*.json")):
        if result := folder.earlier_result(student):
            last, memory.is_published, described.lessons = student, True, list(result.points)
            described.students.append(student)
            for lesson in result.lessons:
                memory.seeds[folder.earlier_digest(result, lesson.name)] = result.seed
                if any(task.status != "todo" for task in lesson.tasks):
                    described.handed_in = sorted({*described.handed_in, lesson.name})
    if last and not folder.settings.exists():
        _recover_settings(folder, last, described.lessons)
    if last and folder.settings.exists():
        memory.weighted = list(Settings.read(folder.settings, course).lessons)
    return memory


def _recover_settings(folder: OutputFolder, student: str, lessons: list[str]) -> None:
    """The title and the weights were written nowhere but on the pages."""
    page, result = folder.page(student), folder.earlier_result(student)
    text = read_text(page) if page.exists() else ""
    weights = re.findall(r" / ([\d.]+)</td>", text)[1::2]
    title = re.search(r'</h1>\s*<p class="quiet">(.*?)(?: · handed in .*)?</p>', text)
    if not result or not title or (not weights and result.out_of != result.max_score):
        return
    lines = [f"title = {msgspec.json.encode(html.unescape(title[1])).decode()}", "", "[lessons]"]
    lines += [f"{name} = {weight}" for name, weight in zip(lessons, weights, strict=False)]
    write_atomically(folder.settings, "\n".join([*lines, ""]).encode())
