"""The files that a student is given. A wheel's build runs this with only msgspec installed."""

import ast
import hashlib
import re
import time
from pathlib import Path

import msgspec

from nncourse.course import Course, Lesson, lesson_number
from nncourse.datafiles import HIDDEN, SUMS, as_checksums, data_files, data_set, verify_data
from nncourse.errors import UsageError
from nncourse.handout.stubs import stub
from nncourse.settings import FILENAME, UNTITLED, Settings

Files = dict[str, bytes]
MANIFEST = ".released.json"
GRADER = "the grader"


class Manifest(msgspec.Struct):
    """When each lesson, each data set and the grader was released, in nanoseconds."""

    released: dict[str, int] = {}
    withdrawn: list[str] = []

    @classmethod
    def of(cls, course: Course) -> "Manifest | None":
        """None for a checkout, whose files are always the latest."""
        try:
            return msgspec.json.decode((course.root / MANIFEST).read_bytes(), type=cls)
        except FileNotFoundError:
            return cls() if course.stubs.is_dir() else None  # format 1 kept no times
        except ValueError as error:
            raise UsageError(f"{course.root / MANIFEST} is damaged. Delete it.") from error


def part_of(name: str) -> str:
    """What a file is released with."""
    if name.startswith("data/"):
        return f"the {data_set(name.removeprefix('data/'))} data"
    number = None if name.startswith("src/nncourse/") else lesson_number(name)
    return GRADER if number is None else f"lesson {number}"


def pristine(course: Course, lesson: Lesson) -> bytes:
    """The lesson's stub. Never read from exercises/, where someone may have written answers."""
    if course.stubs.is_dir():
        return (course.stubs / lesson.filename).read_bytes()
    return stub(course, lesson)


def material(
    course: Course, lessons: list[Lesson] | None = None, settings: Settings | None = None
) -> Files:
    """The lessons, their checks, settings and data, and the list of what to install."""
    course.verify_hidden()
    verify_data(course.data)
    chosen = course.lessons if lessons is None else lessons
    numbers = {None, *(lesson.number for lesson in chosen)}
    found = tree(course.checks, "tests/lessons/")
    chapters = tree(course.root / "docs/lessons", "docs/lessons/")
    found |= {n: text for n, text in chapters.items() if n.endswith((".md", ".png"))}
    files = {name: content for name, content in found.items() if lesson_number(name) in numbers}
    if settings is None and (course.root / FILENAME).exists():
        settings = Settings.of(course)
    for lesson in chosen:
        for folder in ("exercises", "src/stubs"):
            files[f"{folder}/{lesson.filename}"] = pristine(course, lesson)
        if settings:
            files[lesson.settings.relative_to(course.root).as_posix()] = settings.to_toml(lesson)
    names = [name for name in data_files(course.data) if not HIDDEN.match(name)]
    names = [name for name in names if not name.endswith(".py")]  # the scripts that built it
    if chosen != course.lessons:
        words = {"readme"} | code_words(files)
        names = [name for name in names if data_set(name) in words]
    files |= data(course, names)
    project = (course.root / "pyproject.toml").read_bytes()
    # So that a bare `pytest` grades the exercises.
    files["pyproject.toml"] = project.replace(b'["tests/grader"]', b'["tests/lessons"]')
    for path in (course.root / name for name in ("constraints.txt", "LICENSE")):
        files |= {path.name: path.read_bytes()} if path.exists() else {}
    earlier, now = Manifest.of(course), time.time_ns()
    parts = sorted(set(map(part_of, files)))
    released = {part: earlier.released.get(part, 0) if earlier else now for part in parts}
    return files | {MANIFEST: msgspec.json.encode(Manifest(released))}


def handout(
    course: Course, lessons: list[Lesson] | None = None, settings: Settings | None = None
) -> Files:
    """A whole student's folder: the material, the grader, and the kit that starts it."""
    package = course.root.parent if course.root.name == "bundled" else course.root / "src/nncourse"
    # Folders of format 1 look for the kit here when they update themselves.
    kit = tree(package / "student" / "kit", "")
    files = material(course, lessons, settings) | tree(package, "src/nncourse/")
    files |= {name.replace("dot-", "."): content for name, content in kit.items()}
    from nncourse.handout.chapters import page  # which a wheel's build could not import

    for lesson in course.lessons if lessons is None else lessons:
        if lesson.chapter.is_file():
            files[f"docs/lessons/{lesson.stem}.html"] = page(lesson)
    settings = settings or Settings.of(course)
    if (title := settings.course or settings.title) not in ("", UNTITLED):
        files["README.md"] = titled(files["README.md"], title)
    return files


def titled(readme: bytes, title: str) -> bytes:
    heading = re.sub(r"([\\`*_<>\[\]])", r"\\\1", " ".join(title.split()))
    return f"# {heading}\n".encode() + readme.partition(b"\n")[2]


def data(course: Course, names: list[str]) -> Files:
    """These data files, with their checksums."""
    contents = {name: (course.data / name).read_bytes() for name in names}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    contents[SUMS] = as_checksums(digests)
    return {f"data/{name}": content for name, content in contents.items()}


def code_words(files: Files) -> set[str]:
    """The words in these modules' names and short strings. They say which data the code reads."""
    words = set()
    for content in (content for name, content in files.items() if name.endswith(".py")):
        for node in ast.walk(ast.parse(content)):
            for _, value in ast.iter_fields(node):
                if isinstance(value, str) and (len(value.split()) == 1 or ".csv" in value.lower()):
                    words.update(re.split(r"[\W_]", value.lower()))
    return words


def tree(folder: Path, prefix: str) -> Files:
    files: Files = {}
    for path in sorted(folder.glob("*")):
        if path.name.startswith((".", "__pycache__", "bundled")) or path.suffix == ".new":
            continue
        name = prefix + path.name
        files |= tree(path, f"{name}/") if path.is_dir() else {name: path.read_bytes()}
    return files
