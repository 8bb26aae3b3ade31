"""What a class run prints at its end."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from nncourse.classroom.outputs import ClassReport
from nncourse.classroom.platforms import listed
from nncourse.output.html import counted
from nncourse.output.terminal import plain
from nncourse.tables import format_number

ROWS_SHOWN = 20


def summary(report: ClassReport) -> str:
    parts = (_totals(report), _notes(report), _changes(report), _files(report))
    return plain("\n\n".join(filter(None, map("\n".join, parts))))


def _totals(report: ClassReport) -> Iterator[str]:
    counts = Counter(row.status for row in report.overview.rows)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    yield f"{report.scheme.title}: {', '.join(report.scheme.blanks)}"
    yield f"{statuses}. Answers run this time: {report.newly_graded}."
    if marks := report.overview.marks:
        most = format_number(report.scheme.out_of)
        yield f"Median mark: {format_number(median(marks))} out of {most}."


def _notes(report: ClassReport) -> Iterator[str]:
    yield from report.notes
    for (lesson, task), answers in report.sheets.answers.items():
        if waiting := [answer.student for answer in answers if answer.waits]:
            yield (
                f"{lesson}.{task} is unmarked for {listed(waiting)}. Each mark stays blank until "
                f"you fill in a sheet in {report.folder.marking} and run this again."
            )
    noted = [row for row in report.overview.rows if row.remarks]
    noted.sort(key=lambda row: (row.status == "graded", not row.flags))
    for row in noted[:ROWS_SHOWN]:
        status = row.status if row.mark is None else "marked by hand"
        yield f"{row.student}{'' if row.status == 'graded' else f' ({status})'}: {row.remarks}"
    if left := len(noted[ROWS_SHOWN:]):
        yield f"The class page has notes on {counted(left, 'more student')}."


def _changes(report: ClassReport) -> Iterator[str]:
    changes = sorted(report.log.changes, key=lambda change: not change.is_loss)
    if report.log.is_regrade or changes:
        yield f"{counted(len(changes), 'mark')} changed:" if changes else "No mark changed."
    for change in changes[:ROWS_SHOWN]:
        yield f"{change.student}: from {' to '.join(change.figures)}. {change.why}"
    if left := len(changes[ROWS_SHOWN:]):
        yield f"The other {left:,} are on the class page and in {report.folder.changes}."


def _files(report: ClassReport) -> Iterator[str]:
    folder = report.folder
    yield f"Class page  {folder.root / 'class.html'}"
    if report.suspects:
        yield f"Copies      {folder.root / 'copies.html'} ({len(report.suspects):,} likely)"
    if report.sheets.questions:
        yield f"Written     {folder.marking}"
    yield f"Marks       {folder.root / 'grades.csv'}"
    yield f"Feedback    {folder.root / 'feedback'}, and all in one: {folder.returned}"
    if book := report.gradebook:
        yield f"Upload      {folder.upload} ({book.platform}, out of {book.maximum})"
    if any(student.platform == "Canvas" and student.return_as for student in report.students):
        yield "Canvas titles each page as the student's own file. Tell them to save it as .html."
