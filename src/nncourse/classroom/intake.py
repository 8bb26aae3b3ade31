"""Choose each lesson's file from what a student sent, and say so when there was a choice."""

import re
from codecs import BOM_UTF8
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePosixPath

from nncourse.classroom.archives import SOURCE_SUFFIXES, File, Refused, unpack
from nncourse.classroom.platforms import ARCHIVE_SUFFIX, Student, one_line
from nncourse.course import Course, Lesson
from nncourse.reading.answer import Answer

# What a browser and Canvas add to a name that they have seen before.
COPY_NUMBER = re.compile(r"(?: ?\((\d{1,4})\)|-(\d{1,4}))$")


@dataclass(frozen=True)
class Choice:
    sent_as: str
    answer: Answer


def take_in(
    student: Student, course: Course, lessons: list[Lesson]
) -> tuple[dict[str, Choice], list[str]]:
    """The answers by lesson name, and notes on how they were chosen. Raises `Refused`."""
    choices, notes = {}, []
    with ExitStack() as stack:
        files = unpack(student.files(), stack)
        sources = [
            file
            for file in files
            if file.suffix in SOURCE_SUFFIXES
            and not file.path.name.startswith(("test_", "probes_"))
        ]
        unnamed = [f for f in sources if not any(_is_named_for(x, f) for x in course.lessons)]
        for lesson in lessons:
            candidates = [file for file in sources if _is_named_for(lesson, file)]
            candidates += [file for file in unnamed if _defines_most_tasks(lesson, file)]
            if not candidates:
                continue
            chosen, rivals = _choose(course, lesson, candidates)
            choices[lesson.name] = Choice(
                one_line(str(chosen.path)), _answer(lesson, chosen, files)
            )
            if rivals:
                notes.append(f"{lesson.name}: graded {chosen.path}, not {_names(rivals)}.")
            elif chosen in unnamed:
                notes.append(f"{lesson.name}: graded {chosen.path}, which defines its tasks.")
            elif _course_folders(chosen):
                notes.append(f"{lesson.name}: graded {chosen.path}, which may be the course's own.")
    if missing := [lesson.name for lesson in lessons if lesson.name not in choices]:
        # The work may be in there, so a 0 could be wrong.
        if closed := [file for file in files if ARCHIVE_SUFFIX.search(file.path.name)]:
            raise Refused(f"{_names(closed)} cannot be opened: only zip archives are read.")
        sent = "" if choices else f" It holds {_names(files) or 'no files'}."
        notes.append(f"No file for {', '.join(missing)}.{sent}")
    return choices, [one_line(note)[:1000] for note in notes]


def _is_named_for(lesson: Lesson, file: File) -> bool:
    words = r"[\W_]*".join(map(re.escape, lesson.name.split("_")))
    pattern = rf"ex[\W_]*0*{lesson.number}[\W_]*{words}"
    return bool(re.search(pattern, file.path.stem, re.IGNORECASE))


def _defines_most_tasks(lesson: Lesson, file: File) -> bool:
    content = file.read()
    return 2 * sum(f"def {task}(".encode() in content for task in lesson.tasks) > len(lesson.tasks)


def _choose(course: Course, lesson: Lesson, files: list[File]) -> tuple[File, list[File]]:
    """The likeliest file, and the others that hold different work."""
    stub = course.exercises / lesson.filename
    untouched = _comparable(stub.read_bytes()) if stub.is_file() else b""
    contents = {file: _comparable(file.read()) for file in files}

    def unlikeliness(file: File) -> tuple[object, ...]:
        return (
            _course_folders(file),
            contents[file] in (untouched, b""),
            contents[file].count(b"raise NotImplementedError") >= len(lesson.tasks),
            not _is_named_for(lesson, file),
            -_copy_number(file),
            file.suffix != ".py",
            len(file.path.parts),
            file.path.stem != lesson.stem,
            file.path,
        )

    chosen, *others = sorted(files, key=unlikeliness)
    return chosen, [file for file in others if contents[file] not in (contents[chosen], untouched)]


def _answer(lesson: Lesson, chosen: File, files: list[File]) -> Answer:
    modules: dict[PurePosixPath, File] = {
        file.path.with_name(f"{COPY_NUMBER.sub('', file.path.stem)}.py"): file
        for file in sorted(files, key=_copy_number)
        if file.suffix == ".py"
    }

    def beside(relative: str) -> bytes | None:
        helper = modules.get(chosen.path.parent / relative)
        return helper.read() if helper else None

    return Answer.gather(lesson.stem + chosen.suffix, chosen.read(), beside)


def _course_folders(file: File) -> int:
    """A copy of the whole course has right answers that are not the student's."""
    return sum(part.lower() in ("solutions", "examples") for part in file.path.parts)


def _copy_number(file: File) -> int:
    match = COPY_NUMBER.search(file.path.stem)
    return int(match[1] or match[2]) if match else 0


def _comparable(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").strip()


def _names(files: list[File]) -> str:
    more = f" and {len(files) - 5} more" if len(files) > 5 else ""
    return ", ".join(sorted(str(file.path) for file in files)[:5]) + more
