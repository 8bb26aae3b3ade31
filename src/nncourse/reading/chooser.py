"""List the files that hold a student's work on each lesson. Every command chooses through here."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from nncourse.course import Lesson
from nncourse.reading.answer import Answer
from nncourse.reading.cells import (
    MAX_FILE_BYTES,
    MAX_SOURCE_CHARACTERS,
    NOT_CODE,
    NOTEBOOK,
    Unreadable,
    read_cells,
)

MAX_DRAFTS = 4
COPY_NUMBER = re.compile(r"(?: ?\((\d{1,4})\)|-(\d{1,4}))$")  # added by a browser, or by Canvas
SOURCE_NAME = re.compile(r"(?i)\.(py|ipynb)\b")
CLUTTER = re.compile(r"\.[^.].*|__MACOSX|__pycache__|site-packages|node_modules|Thumbs\.db")
NOT_WORK = re.compile(r"(^|/)(backups|src/nncourse|src/stubs|(tests|docs)/(lessons|hidden))/")
COURSES_OWN = re.compile(r"(?i)(^|/)(solutions|examples)/")  # in a copy of the whole course
DEFINED = re.compile(rb"(?:def|class) +(\w+) *[(:]")


@dataclass(frozen=True)
class Source:
    """A file on a disk or in an archive. `read(n)` gives its first n bytes."""

    path: PurePosixPath
    size: int
    read: Callable[[int], bytes]

    @cached_property
    def defined(self) -> set[str]:
        """The functions and classes that it seems to define, even if it cannot be read."""
        head = self.read(1000)
        if NOT_CODE.match(head) or (
            self.size > 4 * MAX_SOURCE_CHARACTERS and not NOTEBOOK.match(head)
        ):
            return set()
        return {name.decode() for name in DEFINED.findall(self.read(MAX_FILE_BYTES + 1))}

    @property
    def content(self) -> bytes:
        """All of it; or, if it is too long to be graded, just enough to show that."""
        most = MAX_FILE_BYTES if NOTEBOOK.match(self.read(1000)) else 4 * MAX_SOURCE_CHARACTERS + 3
        return self.read(most + 1)

    @property
    def is_readable(self) -> bool:
        with contextlib.suppress(Unreadable):
            return bool(read_cells("", self.content))
        return False


@dataclass(frozen=True)
class Draft:
    source: Source
    answer: Answer
    written: int = 0  # how many tasks have been attempted
    is_stub: bool = False
    problem: str = ""  # why it cannot be read

    @property
    def saved(self) -> bytes:
        """The file as it was saved, outputs and all."""
        return self.source.content

    def files(self) -> dict[str, bytes]:
        """It and its helpers, under the names that they are graded by."""
        return {self.answer.name: self.saved, **self.answer.helpers}


@dataclass
class Choice:
    drafts: list[Draft]  # different from each other; likeliest first
    surplus: list[Draft]  # past the limit, so not graded
    closed: list[Source]  # might hold the work, but is not code


def choose(sources: Iterable[Source], lesson: Lesson, lessons: list[Lesson]) -> Choice:
    """`lessons` are all of the course's, since a file goes to the one that it fits best."""
    files = [source for source in sources if not NOT_WORK.search(str(source.path))]
    modules = {
        s.path.with_name(f"{COPY_NUMBER.sub('', s.path.stem)}.py"): s
        for s in sorted(files, key=lambda s: _copy_number(s) or 10_000)  # the plain name is best
        if s.path.suffix.lower() == ".py"
    }
    drafts, closed = [], []
    has_own_file = any(is_named_for(lesson, source) for source in files)
    for source in files:
        is_named, claims_code = is_named_for(lesson, source), SOURCE_NAME.search(source.path.name)
        is_anothers = not is_named and any(is_named_for(other, source) for other in lessons)
        counts = {each: len(source.defined.intersection(each.tasks)) for each in lessons}
        best = [each for each, count in counts.items() if 0 < count == max(counts.values())]
        # Lessons share names such as `train`, so one of those alone displaces no lesson's own file.
        fits_best = lesson in best and not is_anothers and (best == [lesson] or not has_own_file)
        has_most = 2 * counts[lesson] > len(lesson.tasks) - len(lesson.kinds)
        # Nor do several, if they are all just another lesson's tasks.
        has_most &= not any(
            source.defined & {*lesson.tasks} <= {*other.tasks}
            for other in best
            if lesson not in best
        )
        is_part = fits_best and not has_most and (is_named or not _is_imported(source, files))
        if has_most or is_part or (is_named and claims_code):
            drafts.append(_draft(lesson, source, modules))
        elif is_named or (claims_code and not is_anothers and not source.is_readable):
            closed += [] if COURSES_OWN.search(str(source.path)) else [source]
    drafts = _worth_grading(lesson, drafts)
    return Choice(drafts[:MAX_DRAFTS], drafts[MAX_DRAFTS:], closed)


def is_named_for(lesson: Lesson, source: Source) -> bool:
    words = r"[\W_]*".join(map(re.escape, lesson.name.split("_")))
    pattern = rf"(?i)(?!test_|probes_).*ex[\W_]*0*{lesson.number}[\W_]*{words}"
    return bool(re.match(pattern, source.path.name))


def _draft(lesson: Lesson, source: Source, modules: dict[PurePosixPath, Source]) -> Draft:
    def beside(relative: str) -> bytes | None:
        helper = modules.get(source.path.parent / relative)
        return helper.content if helper else None

    content = source.content
    suffix = ".ipynb" if NOTEBOOK.match(content) else ".py"
    answer = Answer.gather(lesson.stem + suffix, content, beside)
    try:
        written, unwritten = answer.written(lesson), answer.unwritten(lesson)
    except Unreadable as error:
        return Draft(source, answer, problem=str(error).replace(answer.name, str(source.path), 1))
    return Draft(source, answer, len(written), unwritten == lesson.tasks)


def _worth_grading(lesson: Lesson, drafts: list[Draft]) -> list[Draft]:
    """Those that hold work, each once. If none does, one that holds none."""
    drafts = [d for d in drafts if not COURSES_OWN.search(str(d.source.path))] or drafts
    imported = {d.source.path.parent / name for d in drafts for name in d.answer.helpers}
    drafts = [d for d in drafts if d.source.path not in imported or is_named_for(lesson, d.source)]
    drafts.sort(
        key=lambda draft: (
            -draft.written,
            not is_named_for(lesson, draft.source),
            -_copy_number(draft.source),
        )
    )
    blank = [d for d in drafts if d.is_stub or is_named_for(lesson, d.source)]
    blank.sort(key=lambda draft: draft.source.path.name != lesson.filename)
    distinct: dict[bytes, Draft] = {}
    for draft in (draft for draft in drafts if draft.written or draft.problem):
        code = draft.answer.content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").strip()
        distinct.setdefault(code + repr(draft.answer.helpers).encode(), draft)
    return list(distinct.values()) or blank[:1]


def _is_imported(module: Source, files: list[Source]) -> bool:
    line = re.compile(rb"(?:import|from) [\w.]*\b%b\b" % re.escape(os.fsencode(module.path.stem)))
    others = (file for file in files if file.defined and file != module)
    return any(line.search(file.read(MAX_FILE_BYTES)) for file in others)


def _copy_number(source: Source) -> int:
    match = COPY_NUMBER.search(source.path.stem)
    return int(match[1] or match[2]) if match else 0
