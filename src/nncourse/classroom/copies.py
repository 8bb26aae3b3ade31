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
    """The likeliest first. A student who is like the reference is paired with nobody else."""
    found = {}
    for student, outline in outlines.items() if reference else ():
        assert reference
        kept = _tokens(set(reference.as_named).intersection(outline.as_named))
        share = kept / _tokens(reference.as_named)
        if kept >= LEAST_RARE and share >= VERBATIM_SHARE:
            found[student] = Likeness(student, REFERENCE, share, kept, reference.shapes)
    everyone = outlines | ({REFERENCE: reference} if reference else {})
    pairs = sorted(_pairs(everyone), key=lambda pair: (-pair.weight, pair[:2]))
    for pair in (pair for pair in pairs if pair.other == REFERENCE):
        found.setdefault(pair.student, pair)
    among_students = [p for p in pairs if p.other and not {p.student, p.other} <= found.keys()]
    return among_students + sorted(found.values(), key=lambda pair: -pair.share)


def _pairs(outlines: dict[str, Outline]) -> Iterator[Likeness]:
    # Answers that are the same count as one, or ten copies would make each other look usual.
    alike = defaultdict(list)
    for student, outline in sorted(outlines.items()):  # REFERENCE comes first
        alike[outline.shapes.tobytes()].append(student)
    groups = {students[0]: students for students in alike.values()}
    most_holders = 1 + max(1, round(sqrt(len(outlines)) / 2))
    counts = Counter[int]()
    for first, group in groups.items():
        outline, is_usual = outlines[first], len(group) > max(most_holders + 1, len(outlines) / 4)
        for _ in group if is_usual else [first]:
            counts.update(outline.shapes + outline.in_sequence)
    authors = Counter(each for outline in outlines.values() for each in outline.definitions)

    holders: dict[int, list[str]] = defaultdict(list)
    for student, group in groups.items():
        outline = outlines[student]
        rare = [h for h in outline.shapes + outline.in_sequence if counts[h] <= most_holders]
        # Functions that are each quite usual may still be an unusual choice, taken together.
        copies = len(group) - 1
        chance = prod(
            max(1, authors[d] - copies) / (len(outlines) - copies) for d in outline.definitions
        )
        is_unusual = chance * len(outlines) ** 2 < MOST_BY_CHANCE
        tokens = _tokens(outline.shapes) if is_unusual else _rare_tokens(rare)
        if tokens >= LEAST_RARE:
            yield from (Likeness(copy, student, 1, tokens, outline.shapes) for copy in group[1:])

        shared = defaultdict(list)
        for hashed in (hashed for hashed in rare if counts[hashed] > 1):
            for earlier in holders[hashed]:
                shared[earlier].append(hashed)
            holders[hashed].append(student)
        for other, evidence in shared.items():
            if (tokens := _rare_tokens(evidence)) < LEAST_RARE:
                continue
            smaller = min(_tokens(outline.shapes), _tokens(outlines[other].shapes))
            share = _tokens(set(outline.shapes).intersection(outlines[other].shapes)) / smaller
            is_long = tokens >= LONG_PASSAGE and len(outlines) >= LARGE_CLASS
            if is_long or any(share >= both and tokens / smaller >= few for both, few in SHARES):
                for each in group if other == REFERENCE else [student]:
                    yield Likeness(each, other, share, tokens, evidence)


def _rare_tokens(hashes: list[int]) -> int:
    return _tokens(hashes) // 2  # a step has two hashes: alone, and in sequence


def _tokens(hashes: Iterable[int]) -> int:
    return sum(map(size, hashes))
