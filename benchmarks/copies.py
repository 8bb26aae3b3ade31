"""Plant copies in classes of model-written answers, and count what the search reports.

    python benchmarks/copies.py

"Separate" classes are the whole answers in answers/, and each is copied in turn. In "mixed" classes
every student takes each task at random from all its known versions, so strangers share functions.
"""

import ast
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from zlib import crc32

from measure import table

from nncourse.classroom.copies import REFERENCE, find_copies
from nncourse.classroom.shapes import CODE, Outliner
from nncourse.course import Course, Lesson
from nncourse.handout.stubs import solution
from nncourse.reading.answer import Answer

COURSE = Course(Path(__file__).parents[1])
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def separate_answers(lesson: Lesson) -> list[str]:
    path = Path(__file__).with_name("answers") / f"{lesson.stem}.txt"
    return path.read_text(encoding="utf-8").split("# ----\n") if path.exists() else []


def variants_of(lesson: Lesson) -> Path:
    return COURSE.solutions / "variants" / lesson.filename


def mixed_answers(lesson: Lesson, count: int, rng: random.Random) -> list[str]:
    versions = defaultdict(list)
    for source in (solution(COURSE, lesson), *separate_answers(lesson)):
        for node in ast.parse(source).body:
            if isinstance(node, DEFINITIONS) and node.name in lesson.tasks:
                versions[node.name].append(ast.unparse(node))
    for node in ast.parse(variants_of(lesson).read_bytes()).body:
        marks = node.decorator_list if isinstance(node, DEFINITIONS) else []
        if marks and ast.unparse(marks[0]).startswith(("right(", "wrong(")):
            node.name, node.decorator_list = marks[0].args[0].value, marks[1:]
            if "reference" not in (text := ast.unparse(node)):
                versions[node.name].append(text)
    return ["\n".join(map(rng.choice, versions.values())) for _ in range(count)]


def renamed(source: str, lesson: Lesson) -> str:
    """With new names for all that the student named, another layout, and the order reversed."""
    tree = ast.parse(source)
    own = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    given = {node.name for node in ast.parse(lesson.issued).body if isinstance(node, DEFINITIONS)}
    own |= {node.name for node in tree.body if isinstance(node, DEFINITIONS)} - given
    names = {name: f"my_{name[::-1]}" for name in own - {"self"}}
    for node in ast.walk(tree):
        for field in {ast.Name: ["id"], ast.arg: ["arg"]}.get(type(node), []):
            setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    for node in (node for node in tree.body if isinstance(node, DEFINITIONS)):
        node.name = names.get(node.name, node.name)
    tree.body.sort(key=lambda node: -node.lineno if isinstance(node, DEFINITIONS) else -(10**6))
    return ast.unparse(tree)


def part_of(source: str, lesson: Lesson, is_most: bool) -> str:
    """Renamed, and without its second-longest task; or else without all but the longest two."""
    tree = ast.parse(renamed(source, lesson))
    tasks = [node for node in tree.body if getattr(node, "name", "") in lesson.tasks]
    tasks.sort(key=lambda node: -sum(1 for _ in ast.walk(node)))
    for node in tasks[1:2] if is_most else tasks[2:]:
        # Stands for the copier's own work: as long as what it replaces, and like nobody's.
        length = sum(isinstance(part, ast.expr) for part in ast.walk(node))
        node.body = ast.parse(
            f"return {[crc32(source.encode()) + at for at in range(length)]}"
        ).body
    return ast.unparse(tree)


DISGUISES = {
    "verbatim": lambda source, _: source,
    "renamed": renamed,
    "one task rewritten": partial(part_of, is_most=True),
    "two tasks copied": partial(part_of, is_most=False),
}


def reported(lesson: Lesson, sources: dict[str, str]) -> set[frozenset[str]]:
    outliner = Outliner(lesson)
    outlines = {
        name: outliner.outlines(Answer(lesson.filename, source.encode()))[CODE]
        for name, source in (sources | {REFERENCE: solution(COURSE, lesson)}).items()
    }
    reference = outlines.pop(REFERENCE)
    return {frozenset(likeness[:2]) for likeness in find_copies(outlines, reference)}


def trial(lesson: Lesson, honest: list[str], plants: list[tuple[int | None, str]]) -> Counter[str]:
    """A plant is whose answer is copied (None for the reference), and how it is disguised."""
    sources, counts = {f"s{at}": source for at, source in enumerate(honest)}, Counter[str]()
    innocent = {frozenset(pair) for pair in combinations([*sources, REFERENCE], 2)}
    origins = [REFERENCE if at is None else f"s{at}" for at, _ in plants]
    for at, (origin, (_, disguise)) in enumerate(zip(origins, plants, strict=True)):
        sources[f"copy{at}"] = DISGUISES[disguise](
            sources.get(origin) or solution(COURSE, lesson), lesson
        )
    found = reported(lesson, sources)
    for at, (origin, (_, disguise)) in enumerate(zip(origins, plants, strict=True)):
        kind = disguise if origin else "reference"
        counts[kind] += {origin, f"copy{at}"} in found
        counts[f"{kind} planted"] += 1
    counts["innocent"], counts["innocent planted"] = len(found & innocent), len(innocent)
    return counts


def classes() -> Iterator[tuple[str, Counter[str]]]:
    of_reference = [(None, disguise) for disguise in ("verbatim", "renamed")]
    for lesson in filter(separate_answers, COURSE.lessons):
        honest = separate_answers(lesson)
        plants = [(at, disguise) for at in range(len(honest)) for disguise in DISGUISES]
        counts = sum((trial(lesson, honest, [each]) for each in plants + of_reference), Counter())
        alone = trial(lesson, honest, [])
        for key in ("innocent", "innocent planted"):
            counts[key] = alone[key]
        yield f"{len(honest)} separate, {lesson.name}", counts
    rng, plants = random.Random(0), [*enumerate([*DISGUISES] * 3), *of_reference]
    mixed = (
        trial(each, mixed_answers(each, 200, rng), plants)
        for each in COURSE.lessons
        if variants_of(each).exists()
    )
    yield "200 mixed, for each lesson", sum(mixed, Counter())


def main() -> None:
    kinds = [*DISGUISES, "reference", "innocent"]
    rows = (
        (name, *(f"{counts[kind]} of {counts[f'{kind} planted']:,}" for kind in kinds))
        for name, counts in classes()
    )
    table(" | ".join(["Class", *kinds]), rows)
    for lesson in map(COURSE.lesson, ("perceptron", "autograd")):
        sources = mixed_answers(lesson, 2000, random.Random(0))
        began = time.process_time()
        reported(lesson, {f"s{at}": source for at, source in enumerate(sources)})
        print(f"2,000 mixed, {lesson.name}: {time.process_time() - began:.1f} CPU s, with parsing")


if __name__ == "__main__":
    main()
