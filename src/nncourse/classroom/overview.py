"""What the class page counts: who needs attention, the tasks' pass rates and the mistakes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from nncourse.classroom.marks import Standing, StudentResult

BANDS = 10
MISTAKES_SHOWN = 15
# The groups that the page opens with, most urgent first.
ATTENTION = {
    "ungraded": "The grader failed: run it again",
    "refused": "Could not be read",
    "held": "An override waits to be confirmed",
    "flagged": "Notes for you",
    "waiting": "Written answers to mark",
    "copy": "Likely copies",
    "lowered": "Mark lowered by this regrade",
    "absent": "Nothing handed in",
    "missing": "No file for a lesson",
    "low": "Under half marks",
}


@dataclass(slots=True)
class Row:
    student: str
    name: str
    platform_id: str
    status: Standing
    mark: float | None
    points: list[float | None]
    late: str
    problem: str
    flags: list[str]
    remarks: str  # the problem, the flags, the notes and the student's own overrides
    waiting: list[str]
    handed_in: list[str]  # the lessons
    lost: list[tuple[str, str]]  # the lessons and tasks that cost points
    groups: list[str] = field(default_factory=list)  # that the table can be narrowed to

    @property
    def standing(self) -> str:
        """What stands in place of a mark."""
        return "waiting" if self.status == "graded" else self.status


@dataclass
class Mistake:
    group: str
    lesson: str
    task: str
    example: str  # as one student was told it; its stable name has # for each figure
    students: int = 0


class Overview:
    """A short row for each student and a few counts, so memory barely grows with the class."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.handed_in: Counter[str] = Counter()
        self.statuses: Counter[tuple[str, str, str]] = Counter()
        self._mistakes: dict[tuple[str, str, str], Mistake] = {}

    def add(self, result: StudentResult, remarks: str) -> None:
        row = Row(
            *(result.student, result.name, result.platform_id, result.status, result.mark),
            points=list(result.points.values()),
            late=result.late,
            problem=result.problem,
            flags=result.flags,
            remarks=remarks,
            waiting=result.waiting,
            handed_in=list(result.files),
            lost=result.lost_on,
        )
        self.rows.append(row)
        has_gap = any(verdict.name not in result.files for verdict in result.lessons)
        holds = {
            result.status: result.mark is None and result.status != "graded",
            "flagged": result.flags and result.status != "held",
            "waiting": result.waiting,
            "missing": has_gap,
            "low": result.mark is not None and 2 * result.mark < result.out_of,
            "late": result.late,
            "overridden": any(not override.is_for_class for override in result.overrides),
        }
        row.groups = [group for group, is_so in holds.items() if is_so]
        for verdict in (verdict for verdict in result.lessons if verdict.name in result.files):
            self.handed_in[verdict.name] += 1
            for task in verdict.tasks:
                self.statuses[verdict.name, task.name, task.status] += 1
                if task.status == "failed":
                    new = Mistake(f"m{len(self._mistakes)}", verdict.name, task.name, task.message)
                    key = verdict.name, task.name, task.mistake
                    mistake = self._mistakes.setdefault(key, new)
                    mistake.students += 1
                    mistake.example = min(mistake.example, task.message, key=len)
                    row.groups += [mistake.group, f"{verdict.name}.{task.name}"]

    @property
    def marks(self) -> list[float]:
        return [row.mark for row in self.rows if row.mark is not None]

    def bands(self, out_of: float) -> list[int]:
        counts = Counter(min(BANDS - 1, int(BANDS * mark / out_of + 1e-6)) for mark in self.marks)
        return [counts[band] for band in range(BANDS)]

    def members(self) -> dict[str, list[Row]]:
        groups = defaultdict(list)
        for row in self.rows:
            for group in row.groups:
                groups[group].append(row)
        return groups

    def mistakes(self) -> tuple[list[Mistake], list[Mistake]]:
        """The commonest, and the rest."""
        ranked = sorted(self._mistakes.values(), key=lambda mistake: -mistake.students)
        return ranked[:MISTAKES_SHOWN], ranked[MISTAKES_SHOWN:]

    def students_with(self, mistakes: list[Mistake]) -> int:
        groups = {mistake.group for mistake in mistakes}
        return sum(not groups.isdisjoint(row.groups) for row in self.rows)
