"""Reduce an answer to the shapes of its statements, which renaming and rewording leave alone."""

import ast
import builtins
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from nncourse.classroom.listing import UNPARSABLE
from nncourse.course import Lesson
from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import Place, Unreadable
from nncourse.reading.statements import DEFINITIONS, Statement, parse

CODE = ""  # the subject that holds all of a lesson's code; each written answer is another
WORDS_IN_A_SHAPE, SIZE_OF_A_WORD = 4, 3
MIN_SIZE, MAX_SIZE = 3, 255  # a docstring, or filler such as `unused = 0`, is smaller
# These hold layout and annotations, which a copier changes at no cost.
IGNORED_FIELDS = {"ctx", "annotation", "returns", "type_comment", "kind", "simple"}


class Step(NamedTuple):
    """A statement without those nested in it, or a few words of a written answer.

    Each of its hashes has the step's size, in tokens, as its lowest byte.
    """

    shape: int
    in_sequence: int  # with the step before it
    as_named: int  # with the variables' own names
    lines: range  # counted from 1 at the top of its definition


class Outline(NamedTuple):
    """The hashes of a subject's steps, packed, since a whole class's are held at once."""

    shapes: "array[int]"
    in_sequence: "array[int]"
    as_named: "array[int]"
    definitions: "array[int]"  # one for each function or class, made of all its steps


def size(hashed: int) -> int:
    return hashed & MAX_SIZE


class Outliner:
    """For one lesson. Nothing that its stub already has is counted."""

    def __init__(self, lesson: Lesson) -> None:
        issued = read_statements(lesson.filename, lesson.issued.encode())
        defined = {s.names[0] for s in issued if s.code.startswith(("def", "class", "@"))}
        self._written = {task for task, kind in lesson.kinds.items() if kind == "written"}
        self._questions = lesson.kinds.keys() - self._written
        # Whatever was given, such as `main`, may be there as an earlier release had it.
        self._given = defined - set(lesson.tasks)
        self._fixed = frozenset({*dir(builtins), *defined, *lesson.tasks})
        self._issued: set[int] = set()
        self._issued = {step.shape for _, _, step in self._steps_of(issued)}

    def outlines(self, answer: Answer) -> dict[str, Outline]:
        found: dict[str, dict[Place, list[Step]]] = defaultdict(lambda: defaultdict(list))
        for subject, place, step in self.steps(answer):
            found[subject][place].append(step)
        return {subject: _outline(list(steps.values())) for subject, steps in found.items()}

    def steps(self, answer: Answer) -> Iterator[tuple[str, Place, Step]]:
        """Each with its subject, and the place of the definition that holds it."""
        for name, content in {answer.name: answer.content, **answer.helpers}.items():
            with suppress(Unreadable):
                yield from self._steps_of(read_statements(name, content))

    def _steps_of(self, statements: list[Statement]) -> Iterator[tuple[str, Place, Step]]:
        for statement in statements:
            name = statement.names[0] if statement.names else ""
            is_task = statement.kind == "assignment" and name in self._fixed
            if not (is_task or statement.code.startswith(("def ", "class ", "@"))):
                continue
            if statement.kind == "broken" or name in self._given or name in self._questions:
                continue
            subject = name if name in self._written else CODE
            for step in _steps(statement.code, self._fixed, subject != CODE):
                if step.shape not in self._issued:
                    yield subject, statement.place, step


def _outline(definitions: list[list[Step]]) -> Outline:
    steps = [step for definition in definitions for step in definition]
    return Outline(
        _packed(step.shape for step in steps),
        _packed(step.in_sequence for step in steps),
        _packed(step.as_named for step in steps),
        _packed(sum(step.shape for step in definition) for definition in definitions),
    )


def _packed(hashes: Iterable[int]) -> "array[int]":
    return array("q", sorted(set(hashes)))


@lru_cache(maxsize=256)
def _steps(code: str, fixed: frozenset[str], is_written: bool) -> list[Step]:
    steps: list[Step] = []
    with suppress(*UNPARSABLE):
        node, before = parse(code), ""
        for tokens, names, lines in _phrases(node) if is_written else _statements(node, fixed):
            shape = " ".join(tokens)
            weight = SIZE_OF_A_WORD if is_written else min(len(tokens), MAX_SIZE)
            texts = shape, f"{before}\n{shape}", f"{shape}\n{names}"
            hashes = [zlib.crc32(text.encode(errors="replace")) << 8 | weight for text in texts]
            steps.append(Step(hashes[0], hashes[1], hashes[2], lines))
            before = shape
    return steps


Tokens = tuple[list[str], list[str], range]  # with the names that were replaced, and the lines


def _statements(definition: ast.stmt, fixed: frozenset[str]) -> Iterator[Tokens]:
    """Parameters are known by their position, and other names by their order in the statement."""
    pending: list[tuple[ast.stmt, list[str]]] = [(definition, [])]
    while pending:
        statement, parameters = pending.pop()
        if isinstance(statement, DEFINITIONS):
            arguments = statement.args.args if not isinstance(statement, ast.ClassDef) else []
            parameters = [*parameters, *(argument.arg for argument in arguments)]
            pending += [(inner, parameters) for inner in reversed(statement.body)]
        else:
            tokens, names, nested, last = _tokens(statement, parameters, fixed)
            if len(tokens) >= MIN_SIZE:
                yield tokens, names, range(statement.lineno, last + 1)
            pending += [(inner, parameters) for inner in reversed(nested)]


def _tokens(
    statement: ast.stmt, parameters: list[str], fixed: frozenset[str]
) -> tuple[list[str], list[str], list[ast.stmt], int]:
    """Its tokens, the names that they replace, the statements nested in it, and its last line."""
    tokens, names, nested = [], list[str](), list[ast.stmt]()
    last = statement.lineno

    def variable(name: str) -> str:
        if name not in names:
            names.append(name)
        return f"v{names.index(name)}"

    def visit(node: object) -> None:
        nonlocal last
        match node:
            case ast.Name(name) | ast.arg(name):
                last = max(last, node.lineno)
                if name in parameters:
                    tokens.append(f"p{parameters.index(name)}")
                else:
                    tokens.append(name if name in fixed else variable(name))
            case ast.Attribute(ast.Name("self"), name):
                tokens.append(variable(f"self.{name}"))
            case ast.Constant(value):
                last = max(last, node.lineno)
                tokens.append(repr(value))
            case ast.stmt() if node is not statement:
                nested.append(node)
            case ast.AST():
                # These say no more than what is inside them.
                if not isinstance(node, ast.BinOp | ast.UnaryOp | ast.Attribute | ast.keyword):
                    tokens.append(type(node).__name__)
                for field in node._fields:
                    if field not in IGNORED_FIELDS:
                        visit(getattr(node, field, None))
            case list():
                for part in node:
                    visit(part)
            case str():
                tokens.append(node)

    match statement:
        # Whether a value is returned or named first makes no difference.
        case ast.Return(value) | ast.Assign([ast.Name()], value) | ast.AnnAssign(value=value):
            visit(value)
        case _:
            visit(statement)
    return tokens, names, nested, last


def _phrases(definition: ast.stmt) -> Iterator[Tokens]:
    """Each run of a few words in its strings, apart from the docstring, which is the question."""
    question = {node.value for node in ast.walk(definition) if isinstance(node, ast.Expr)}
    words = [
        (word, min(node.lineno + below, node.end_lineno or node.lineno))
        for node in ast.walk(definition)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in question
        for below, line in enumerate(node.value.lower().split("\n"))
        for word in re.findall(r"\w+", line)
    ]
    for at in range(len(words) - WORDS_IN_A_SHAPE + 1):
        run = words[at : at + WORDS_IN_A_SHAPE]
        yield [word for word, _ in run], [], range(run[0][1], run[-1][1] + 1)
