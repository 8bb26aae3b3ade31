"""Find each lesson's files in what a student sent, and say so where that was not plain."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass

from nncourse.classroom.archives import unpack
from nncourse.classroom.platforms import ARCHIVE_SUFFIX, Person, listed, one_line, shortened
from nncourse.course import Course, Lesson
from nncourse.reading.chooser import COURSES_OWN, MAX_DRAFTS, Draft, Source, choose, is_named_for


@dataclass(frozen=True)
class Offer:
    drafts: list[Draft]
    doubt: str  # what could not be read: anything short of full marks might then be wrong


def take_in(
    student: Person, course: Course, lessons: list[Lesson], stack: ExitStack
) -> tuple[dict[str, Offer], list[str]]:
    """The offers by lesson name, readable until `stack` closes, and notes. Raises `Refused`."""
    sources = [Source(f.path, f.size, f.read) for f in unpack(student.files(), stack)]
    archives = [source for source in sources if ARCHIVE_SUFFIX.search(source.path.name)]
    offers, notes = {}, []
    for lesson in lessons:
        choice = choose(sources, lesson, course.lessons)
        doubts = [draft.problem for draft in choice.drafts if draft.problem]
        if not any(draft.written for draft in choice.drafts):
            if archives:
                doubts.append(f"{_names(archives)} cannot be opened: only zip archives are read.")
            elif choice.closed:
                doubts.append(f"{_names(choice.closed)} cannot be read as a module or a notebook.")
        if choice.drafts or doubts:
            offers[lesson.name] = Offer(choice.drafts, shortened(" ".join(doubts), 500))
        if choice.surplus:
            left = _names(draft.source for draft in choice.surplus)
            notes.append(f"{lesson.name}: only {MAX_DRAFTS} files are tried, so not {left}.")
        for source in (draft.source for draft in choice.drafts):
            if COURSES_OWN.search(str(source.path)):
                flag = f"{lesson.name}: {source.path} may be the course's own file."
                student.flags.append(one_line(flag))
            elif len(choice.drafts) == 1 and not doubts and not is_named_for(lesson, source):
                notes.append(f"{lesson.name}: graded {source.path}, which defines its tasks.")
    if missing := [lesson.name for lesson in lessons if lesson.name not in offers]:
        sent = "" if offers else f" It holds {_names(sources) or 'no files'}."
        notes.append(f"No file for {', '.join(missing)}.{sent}")
    return offers, [shortened(note, 1000) for note in notes]


def _names(sources: Iterable[Source]) -> str:
    return listed(sorted(str(source.path) for source in sources))
