"""Find answers that share more of what is rare in this class than chance would explain.

Short answers all look alike, so a statement is evidence only if few different answers have it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from math import prod, sqrt
from typing import NamedTuple

from nncourse.classroom.shapes import Outline, size

REFERENCE = ""  # in place of a student
LEAST_RARE = 40  # tokens, or about three lines
# Two answers are pointed out if they reach both shares in any row: how much of the smaller is in
# the other, and how much of it is there and rare. benchmarks/copies.py measures the effect.
SHARES = [(0.9, 0.2), (0.75, 0.35), (0.0, 0.55)]
# So are two that share one long passage, if the class is large enough to show what is rare.
LONG_PASSAGE, LARGE_CLASS = 150, 30
MOST_BY_CHANCE = 0.1  # how many pairs in the class luck alone might make the same in that way
# The reference solution is pointed out however many have it, if its variables' names are kept.
VERBATIM_SHARE = 0.8


class Likeness(NamedTuple):
    student: str
    other: str  # a student, or REFERENCE
    share: float  # of the smaller answer
    weight: int  # how many tokens count as evidence
    evidence: Collection[int]  # the hashes of the steps that were counted


def find_copies(outlines: dict[str, Outline], reference: Outline | None) -> list[Likeness]:
    """The likeliest first. Two students who are both like the reference are not also a pair."""
    answers = _Answers(outlines | ({REFERENCE: reference} if reference else {}))
    pairs = [*answers.same_throughout(), *answers.sharing_what_is_rare()]
    pairs.sort(key=lambda pair: (-pair.weight, pair.student, pair.other))
    leaks = {pair.student: pair for pair in pairs if pair.other == REFERENCE}
    if reference:
        leaks |= {pair.student: pair for pair in _verbatim(outlines, reference)}
    among_students = [p for p in pairs if p.other and not {p.student, p.other} <= leaks.keys()]
    return among_students + sorted(leaks.values(), key=lambda pair: -pair.share)


def _verbatim(outlines: dict[str, Outline], reference: Outline) -> Iterator[Likeness]:
    lines, whole = set(reference.as_named), _tokens(reference.as_named)
    for student, outline in outlines.items():
        kept = _tokens(lines.intersection(outline.as_named))
        if kept >= max(LEAST_RARE, VERBATIM_SHARE * whole):
            yield Likeness(student, REFERENCE, kept / whole, kept, reference.shapes)


class _Answers:
    """Those that are the same count as one, or ten copies would make each other look usual."""

    def __init__(self, outlines: dict[str, Outline]) -> None:
        self._outlines, alike = outlines, defaultdict(list)
        for student in sorted(outlines):  # REFERENCE comes first
            alike[outlines[student].shapes.tobytes()].append(student)
        self._groups = {students[0]: students for students in alike.values()}
        self._most_holders = 1 + max(1, round(sqrt(len(outlines)) / 2))
        self._holders = Counter[int]()
        for first, group in self._groups.items():
            # But what a good part of the class wrote is just the usual answer.
            is_usual = len(group) > max(self._most_holders + 1, len(outlines) / 4)
            for _ in group if is_usual else [first]:
                self._holders.update(outlines[first].shapes + outlines[first].in_sequence)

    def _rare(self, student: str) -> list[int]:
        hashes = self._outlines[student].shapes + self._outlines[student].in_sequence
        return [hashed for hashed in hashes if self._holders[hashed] <= self._most_holders]

    def same_throughout(self) -> Iterator[Likeness]:
        """Functions that are each quite usual may still be an unusual choice, taken together."""
        count = len(self._outlines)
        authors = Counter(d for outline in self._outlines.values() for d in outline.definitions)
        for first, (_, *copies) in self._groups.items():
            outline = self._outlines[first]
            others = (max(1, authors[each] - len(copies)) for each in outline.definitions)
            chance = prod(each / (count - len(copies)) for each in others)
            is_unusual = chance * count**2 < MOST_BY_CHANCE
            tokens = _tokens(outline.shapes) if is_unusual else _rare_tokens(self._rare(first))
            if tokens >= LEAST_RARE:
                yield from (Likeness(copy, first, 1, tokens, outline.shapes) for copy in copies)

    def sharing_what_is_rare(self) -> Iterator[Likeness]:
        """Only answers that have something rare in common are compared, so this is quick."""
        seen_in: dict[int, list[str]] = defaultdict(list)
        for student, group in self._groups.items():
            shared = defaultdict(list)
            for hashed in (each for each in self._rare(student) if self._holders[each] > 1):
                for earlier in seen_in[hashed]:
                    shared[earlier].append(hashed)
                seen_in[hashed].append(student)
            for other, evidence in shared.items():
                if share := self._share_if_striking(student, other, _rare_tokens(evidence)):
                    for each in group if other == REFERENCE else [student]:
                        yield Likeness(each, other, share, _rare_tokens(evidence), evidence)

    def _share_if_striking(self, student: str, other: str, rare: int) -> float:
        if rare < LEAST_RARE:
            return 0
        ours, theirs = self._outlines[student].shapes, self._outlines[other].shapes
        smaller = min(_tokens(ours), _tokens(theirs))
        share = _tokens(set(ours).intersection(theirs)) / smaller
        is_long = rare >= LONG_PASSAGE and len(self._outlines) >= LARGE_CLASS
        is_much = any(share >= both and rare / smaller >= few for both, few in SHARES)
        return share if is_long or is_much else 0


def _rare_tokens(hashes: list[int]) -> int:
    return _tokens(hashes) // 2  # a step has two hashes: alone, and in sequence


def _tokens(hashes: Iterable[int]) -> int:
    return sum(map(size, hashes))
