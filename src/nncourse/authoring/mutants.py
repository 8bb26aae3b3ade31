"""Make small mechanical changes to a reference solution's tasks.

mutmut and Cosmic Ray start a test command for each mutant, and would import TensorFlow each time.
These mutants are ordinary answers, which a warm worker grades.
"""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from nncourse.authoring.variants import Variant
from nncourse.course import Course, Lesson
from nncourse.handout.stubs import solution
from nncourse.reading.answer import Answer
from nncourse.reading.statements import DEFINITIONS

OPERATORS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.MatMult: ast.Mult, ast.Pow: ast.Mult, ast.FloorDiv: ast.Mult, ast.Mod: ast.Mult},
    **{ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Lt: ast.LtE, ast.LtE: ast.Lt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd},
}
WORDS = {
    **{"relu": "tanh", "tanh": "relu", "softmax": "sigmoid", "sigmoid": "softmax"},
    **{"rmsprop": "sgd", "adam": "sgd", "mse": "mae", "mae": "mse", "accuracy": "mse"},
    **{"categorical_crossentropy": "mse", "binary_crossentropy": "mse", "float32": "float64"},
    **{"loss": "val_loss", "val_loss": "loss"},
    **{"argmax": "argmin", "argmin": "argmax", "max": "min", "maximum": "minimum"},
    **{"mean": "sum", "sum": "mean", "std": "var", "zeros": "ones"},
}
COSMETIC_KEYWORDS = ("verbose", "strict", "figsize")


def mutants(course: Course, lesson: Lesson) -> list[Variant]:
    source, found = solution(course, lesson), {}
    for function in ast.parse(source).body:
        if not (isinstance(function, DEFINITIONS) and function.name in lesson.tasks):
            continue
        for part in (part for part in ast.walk(function) if isinstance(part, DEFINITIONS)):
            part.body = part.body[bool(ast.get_docstring(part)) :] or [ast.Pass()]
        for node in (node for statement in function.body for node in _walk(statement)):
            for changed in _changes(node):
                # deepcopy takes what its memo holds for an object, so this swaps one node.
                mutant = copy.deepcopy(function, {id(node): changed})
                name = f"{_brief(node)} -> {_brief(changed)}"
                answer = Answer(lesson.filename, f"{source}\n{ast.unparse(mutant)}\n".encode())
                found[answer.content] = Variant(lesson, name, answer, function.name, "")
    return list(found.values())


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    if not (isinstance(node, ast.keyword) and node.arg in COSMETIC_KEYWORDS):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    def having(**fields: Any) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in OPERATORS:
            yield having(op=OPERATORS[type(op)]())
        case ast.Compare(ops=[comparison]) if type(comparison) in OPERATORS:
            yield having(ops=[OPERATORS[type(comparison)]()])
        case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T"):
            yield inner
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(0 if value == 1 else value + 1)
        case ast.Constant(float(value)):
            yield ast.Constant(value * 2 or 1.0)
        case ast.Constant(str(word)) if word in WORDS:
            yield ast.Constant(WORDS[word])
        case ast.Attribute(attr=word) if word in WORDS:
            yield having(attr=WORDS[word])
        case ast.Call(keywords=keywords):
            for dropped in keywords:
                if dropped.arg not in COSMETIC_KEYWORDS:
                    yield having(keywords=[word for word in keywords if word is not dropped])
    if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign | ast.If | ast.Break):
        yield ast.Pass()


def _brief(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]
