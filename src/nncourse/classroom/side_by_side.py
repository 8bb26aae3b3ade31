"""Search a class for likely copies, and lay them out for the instructor. No mark depends on it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nncourse.classroom.copies import REFERENCE, Likeness, find_copies
from nncourse.classroom.listing import Excerpt, Listing
from nncourse.classroom.shapes import Outline, Outliner
from nncourse.course import Course
from nncourse.reading.answer import Answer

MOST_SHOWN = 60  # of pairs of students, and again of those who are like the reference


class Suspect(NamedTuple):
    lesson: str
    subject: str  # a written task, or nothing for the code
    likeness: Likeness

    @property
    def students(self) -> tuple[str, str]:
        return self.likeness.student, self.likeness.other


class CopySearch:
    def __init__(self, course: Course, outliners: dict[str, Outliner]) -> None:
        self._course, self._outliners = course, outliners
        self._outlines: dict[tuple[str, str], dict[str, Outline]] = defaultdict(dict)
        self._paths: dict[tuple[str, str], Path] = {}  # by lesson and student

    def add(self, student: str, lesson: str, path: Path, outlines: dict[str, Outline]) -> None:
        self._paths[lesson, student] = path
        for subject, outline in outlines.items():
            self._outlines[lesson, subject][student] = outline

    def suspects(self) -> list[Suspect]:
        found = []
        for (lesson, subject), outlines in self._outlines.items():
            path, reference = self._course.solutions / self._course.lesson(lesson).filename, None
            if path.is_file():
                self._paths[lesson, REFERENCE] = path
                reference = self._outliners[lesson].outlines(Answer.read(path)).get(subject)
            found += [Suspect(lesson, subject, each) for each in find_copies(outlines, reference)]
        return found

    def sides(self, suspect: Suspect) -> Iterator[list[Excerpt]]:
        """Of each of the two answers, the definitions that hold evidence, with that marked."""
        evidence = set(suspect.likeness.evidence)
        # In the lesson's order, so that the two sides line up. Helpers come last.
        tasks = self._course.lesson(suspect.lesson).tasks
        order: dict[tuple[str, ...], int] = {(task,): at for at, task in enumerate(tasks)}
        for student in suspect.students:
            answer = Answer.read(path := self._paths[suspect.lesson, student])
            marked = {
                place._replace(line=place.line + line - 1)
                for subject, place, step in self._outliners[suspect.lesson].steps(answer)
                if subject == suspect.subject and {step.shape, step.in_sequence} & evidence
                for line in step.lines
            }
            excerpts = Listing(path, answer.helpers).around(marked, everything=True)
            yield sorted(excerpts, key=lambda each: order.get(each.defines, len(order)))


def worth_showing(suspects: list[Suspect]) -> tuple[list[Suspect], list[Suspect]]:
    """The strongest of each kind, so that a leaked solution crowds out no pair; and the rest."""
    strongest = sorted(suspects, key=lambda suspect: -suspect.likeness.weight)
    pairs = [suspect for suspect in strongest if suspect.likeness.other != REFERENCE]
    leaks = [suspect for suspect in strongest if suspect.likeness.other == REFERENCE]
    return pairs[:MOST_SHOWN] + leaks[:MOST_SHOWN], pairs[MOST_SHOWN:] + leaks[MOST_SHOWN:]
