"""A student's own page. It is drawn from their result and their files, and from nothing else."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec

from nncourse.classroom.listing import Excerpt, Listing
from nncourse.classroom.marks import Scheme, StudentResult
from nncourse.classroom.platforms import listed
from nncourse.course import PACKAGE
from nncourse.output.html import render
from nncourse.tables import format_number


class Code(NamedTuple):
    by_task: dict[str, list[Excerpt]]  # for those that failed
    whole: list[Excerpt]


class Feedback:
    def __init__(self, scheme: Scheme, out: Path, private: list[Path]) -> None:
        """`private` are the instructor's folders, which an error's text could name."""
        self._scheme, self._out = scheme, out
        usual = (PACKAGE, Path(sys.prefix), Path(sys.base_prefix), Path.home())
        folders = {str(path.resolve()) for path in (*private, out, *usual)}
        as_json = [msgspec.json.encode(folder)[1:-1] for folder in folders if len(folder) > 1]
        longest_first = sorted(as_json, key=len, reverse=True)
        self._private = re.compile(rb"(?:%b)(?![\w-])" % b"|".join(map(re.escape, longest_first)))

    def page(self, result: StudentResult) -> bytes:
        code = {}
        for verdict in (verdict for verdict in result.lessons if verdict.name in result.files):
            listing = Listing.of_kept(self._out / result.files[verdict.name].kept_as)
            marked = {t.name: listing.about(t) for t in verdict.tasks if t.status == "failed"}
            excerpts = {task: listing.around(lines) for task, lines in marked.items()}
            code[verdict.name] = Code(excerpts, listing.whole(set().union(*marked.values())))
        return render("feedback.html", scheme=self._scheme, result=self._theirs(result), code=code)

    def _theirs(self, result: StudentResult) -> StudentResult:
        """Without what is the instructor's: notes, paths, and overrides not yet confirmed."""
        text = self._private.sub(b"...", msgspec.json.encode(result))
        theirs = msgspec.json.decode(text, type=StudentResult)
        theirs.flags = []
        if result.status == "ungraded":
            theirs.problem = ""
        if result.status == "held":
            theirs.overrides, theirs.points = [], dict.fromkeys(result.points)
        return theirs


def comment(result: StudentResult) -> str:
    """A sentence or two for the gradebook."""
    if result.mark is None:
        return "No submission was found." if result.status == "absent" else "There is no mark yet."
    said = f"{format_number(result.mark)} out of {format_number(result.out_of)}."
    unseen = [name for name in result.points if name not in result.files]
    if missing := [name for name in unseen if not result.set_by_hand(name, "")]:
        said += f" No work was found for {listed(missing)}."
    if lost := [task for _, task in result.lost_on]:
        said += f" Points were lost on {listed(lost)}."
    return said
