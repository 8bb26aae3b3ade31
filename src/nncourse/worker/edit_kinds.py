"""The kinds of small edit that undo a beginner's slips, and what each says about the code.

A kind is a function of one node of the student's code. It yields each piece of code that might
stand in the node's place, with what to tell the student if the checks then pass. The words point
at the slip, and leave the new code to the student.
"""

import ast
import copy
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.MatMult: "@", ast.Pow: "**", ast.Mod: "%", ast.BitXor: "^"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.And: "and", ast.Or: "or"},
    **{ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
OPERATORS = {symbol: kind for kind, symbol in SYMBOLS.items()}
# Each string is a family: any of its words may have been written for any other.
CONFUSED_OPERATORS = ["+ - * / // @ **", "^ **", "% //", "& |", "and or", "> >= < <="]
CONFUSED_OPERATORS += ["== !=", "is ==", "in =="]
CONFUSED_FUNCTIONS = [
    *["sum mean median max min std var argmax argmin", "max min maximum minimum", "sort argsort"],
    *["zeros ones empty", "zeros_like ones_like zeros ones", "arange linspace", "append extend"],
    *["normal uniform", "random integers standard_normal", "permutation shuffle integers choice"],
    *["split array_split", "dot outer multiply matmul add subtract", "any all", "save savez"],
    *["exp log log2 log10 tanh tan sqrt square abs", "floor ceil round", "keys values items"],
    *["stack concatenate hstack vstack column_stack", "tile repeat", "reshape transpose"],
]
HAVE_AXES = {*CONFUSED_FUNCTIONS[0].split(), "stack", "concatenate", "norm", "softmax", "repeat"}
# Forms of code to try in place of a value. `_` is the value, and NAME is each name in turn.
LIKELY_STEPS = {
    "-_": "has the wrong sign",
    "_.T": "has its rows and columns the wrong way round",
    "_()": "is never called. A function runs only with `()` after its name",
    "_.copy()": "is the very same array, not a copy, so changing one changes both",
    "_.shape": "is used itself, where its shape is needed",
    "_ + 1": "is too small by one",
    "_ - 1": "is too large by one",
    "_[0]": "is used whole, where only its first part is needed",
    "_[-1]": "is used whole, where only its last part is needed",
    "_[1:]": "is used whole, where its first part must be left out",
    "_[:-1]": "is used whole, where its last part must be left out",
    "_[::-1]": "is in the opposite order to the one that is needed",
    "[_]": "must be inside a list",
}
OTHER_STEPS = {
    "_ * 1.0": "holds whole numbers, where floats are needed",  # first, as `/` makes floats too
    "_ / 2": "is twice what it should be",
    "_ * 2": "is half of what it should be",
    "1 - _": "is the opposite of what is needed: what it lacks of 1",
    "_ > 0": "is a number, where a yes or a no is needed",
    "1 / _": "is upside down, as a fraction",
    "_ ** 2": "lacks a square",
    "np.sqrt(_)": "lacks a square root",
    "np.abs(_)": "keeps its sign, where only its size should count",
    "np.exp(_)": "lacks an exponential",
    "np.log(_)": "lacks a logarithm",
    "np.tanh(_)": "has not been through the activation",
    "np.sum(_)": "has many entries, which are never added up",
    "np.mean(_)": "has many entries, where their mean is needed",
    "_.sum(axis=0)": "has a row for each sample, and those are never added up",
    "_.sum(axis=1)": "is never added up along its rows",
    "len(_)": "is used itself, where its length is needed",
    "_.value": "is a node, where the array that it holds is needed",
    "_.ravel()": "has more axes than the one that is needed",
    "_[:, None]": "must be a column, with an axis of size 1 at its end",
    "_[None]": "must be a table of one row",
    "np.array(_)": "is not an array, and one is needed",
    "np.int_(_)": "must be made of whole numbers",
}
LOOPS = {
    "range(_)": "is a number, and a loop needs something to go through. See `range`",
    "range(len(_))": "gives its entries, where the loop needs their positions",
    "enumerate(_)": "gives only its entries, where the loop needs positions too. See `enumerate`",
    "zip(*_)": "are visited one after the other, not side by side. See `zip`",
    "_.items()": "gives only its keys. See a dict's `items`",
    "list(_)[::-1]": "is gone through in the opposite order to the one that is needed",
}
TERMS = {f"_ {symbol} NAME": "leaves out `NAME`" for symbol in "*+-/@"} | {
    "_[NAME]": "is used whole, where `NAME` should pick from it",
    "_ / len(NAME)": "is not divided by a count",
}
Changes = Iterator[tuple[str, str]]  # the code to put in a node's place, and what that says


class Scope:
    """The variables of one function, which may be a method of `definition`."""

    def __init__(
        self, function: ast.FunctionDef, definition: ast.stmt, documented: list[str]
    ) -> None:
        """`documented` are the numbers in the docstrings, as text."""
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        given = [argument.arg for argument in function.args.args if argument.arg != "self"]
        made = [name.id for name in names if isinstance(name.ctx, ast.Store)]
        kept = [text(node) for node in ast.walk(definition) if _sets_self(node)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        called = [node.func for node in ast.walk(function) if isinstance(node, ast.Call)]
        self.variables = list(dict.fromkeys([*given, *made, *kept]))
        self.unused = [name for name in dict.fromkeys([*given, *made]) if name not in read]
        self.functions = list(dict.fromkeys(f.id for f in called if isinstance(f, ast.Name)))
        self.documented = documented
        self.looped_over = [getattr(node, "iter", None) for node in ast.walk(function)]


Kind = Callable[[ast.AST, Scope], Changes]


@cache
def text(node: ast.AST) -> str:
    return ast.unparse(node)


def shown(node: ast.AST) -> str:
    code = text(node).partition("\n")[0]
    return f"`{code if len(code) < 70 else code[:66] + '...'}`"


def _sets_self(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("self"), _, ast.Store()):
            return True
    return False


def _is_value(node: ast.AST) -> bool:
    """An expression that is worked out: neither a literal, nor the left side of `=`."""
    is_target = isinstance(getattr(node, "ctx", None), ast.Store)
    is_literal = isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)
    return isinstance(node, ast.expr) and not is_target and not is_literal


def _having(node: ast.AST, **fields: object) -> str:
    """The node's code, with these fields changed. A field that it does not have is ignored."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return ast.unparse(changed)


def _raw(code: str) -> ast.expr:
    """A node that `unparse` writes as this code."""
    return ast.Name(code)


def _others(word: str, families: list[str]) -> list[str]:
    related = [other for family in map(str.split, families) if word in family for other in family]
    return [other for other in dict.fromkeys(related) if other != word]


def _filled(forms: dict[str, str], node: ast.AST, names: Sequence[str] = ("",)) -> Changes:
    for name in names:
        for form, words in forms.items():
            code = f"({text(node)})".join(p.replace("NAME", name) for p in form.rsplit("_", 1))
            yield code, f"{shown(node)} {words.replace('NAME', name)}."


def operators(node: ast.AST, _: Scope) -> Changes:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) | ast.Compare(ops=[op]):
            symbol = SYMBOLS.get(type(op), "")
            for other in _others(symbol, CONFUSED_OPERATORS):
                if _is_sensible(other, getattr(node, "right", node)):
                    code = _having(node, op=OPERATORS[other](), ops=[OPERATORS[other]()])
                    yield code, f"`{symbol}` is not the operator that {shown(node)} needs."
    if isinstance(node, ast.BoolOp):
        word, parts = SYMBOLS[type(node.op)], [f"({text(value)})" for value in node.values]
        joined = ("&" if word == "and" else "|").join(parts)
        yield joined, f"`{word}` cannot join two arrays entry by entry."
        yield ", ".join(parts), "to give two values, put a comma between them."


def _is_sensible(symbol: str, right: ast.AST) -> bool:
    """A large power could take for ever, and `* 1` is only a way to leave something out."""
    number = right.value if isinstance(right, ast.Constant) else None
    if symbol == "**":
        return number in (2, 3, 0.5) or isinstance(right, ast.Attribute)
    return number != 1 or symbol in "+-"


def orders(node: ast.AST, _: Scope) -> Changes:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.FloorDiv() | ast.MatMult(), right):
            words = f"the two sides of {shown(node)} are the wrong way round."
            yield _having(node, left=right, right=left), words
        case ast.IfExp(_, yes, no):
            yield _having(node, body=no, orelse=yes), f"{shown(node)} has its two results swapped."
        case ast.Subscript(slice=ast.Tuple([first, second])):
            swapped = ast.Tuple([second, first])
            yield _having(node, slice=swapped), f"the indices of {shown(node)} are swapped."
        case ast.Call(args=parts) | ast.Tuple(parts) | ast.List(parts) if len(parts) < 9:
            for i, j in combinations(range(len(parts)), 2):
                new = list(parts)
                new[i], new[j] = parts[j], parts[i]
                words = f"{shown(parts[i])} and {shown(parts[j])} are in each other's places."
                yield _having(node, args=new, elts=new), words


def brackets(node: ast.AST, _: Scope) -> Changes:
    grouped = f"{shown(node)} is worked out in the wrong order. Look at its brackets."
    if isinstance(node, ast.BinOp):
        left, op, right = node.left, node.op, node.right
        if isinstance(left, ast.BinOp):
            inner = ast.BinOp(left.right, op, right)
            yield _having(left, right=inner), grouped
        if isinstance(right, ast.BinOp):
            yield _having(right, left=ast.BinOp(left, op, right.left)), grouped
        if isinstance(left, ast.Call) and left.args:
            inside = [ast.BinOp(left.args[0], op, right), *left.args[1:]]
            words = f"{_term(op, right)} belongs inside the brackets of {shown(left.func)}."
            yield _having(left, args=inside), words
    match node:
        case ast.Call(function, [ast.BinOp(left, op, right), *rest]):
            outside = ast.BinOp(_raw(_having(node, args=[left, *rest])), op, right)
            words = f"{_term(op, right)} belongs outside the brackets of {shown(function)}."
            yield ast.unparse(outside), words
    if (outer := _step(node)) and (inner_step := _step(outer[0])):
        code = inner_step[1](outer[1](text(inner_step[0])))
        yield code, f"the two steps of {shown(node)} are done in the wrong order."


def call_brackets(node: ast.AST, _: Scope) -> Changes:
    match node:
        case ast.Call(function, [first, second, *rest] as parts):
            words = f"{shown(function)} takes {shown(first)} and {shown(second)} as one argument, "
            words += "so they need brackets of their own."
            yield _having(node, args=[ast.Tuple(parts)]), words
            if rest:
                yield _having(node, args=[ast.Tuple([first, second]), *rest]), words
                words = f"the last two arguments of {shown(function)} need brackets of their own."
                yield _having(node, args=[*parts[:-2], ast.Tuple(parts[-2:])]), words
        case ast.Subscript(function, given) if _is_value(node):
            words = f"{shown(function)} is a function, so it takes round brackets."
            yield f"{text(function)}({text(given).removeprefix('(').removesuffix(')')})", words
        case ast.BinOp(ast.Name() | ast.Attribute() as function, ast.Mult(), given):
            words = f"{shown(function)} is a function. Call it, rather than multiply by it."
            yield f"{text(function)}({text(given)})", words
        case ast.Call(function, [factor]):
            words = f"{shown(function)} is followed by round brackets, so Python calls it."
            yield f"({text(function)}) * ({text(factor)})", f"{words} Write `*`."
            yield f"({text(function)})[{text(factor)}]", f"{words} An index takes square ones."
        case ast.Call(function, [], []):
            yield text(function), f"{shown(function)} is not to be called here: no `()`."


def _term(op: ast.operator, operand: ast.expr) -> str:
    return f"`{SYMBOLS.get(type(op))} {text(operand)}`"


def _step(node: ast.AST) -> tuple[ast.expr, Callable[[str], str]] | None:
    """For `f(x)` or `x.f()`: x, and how to do the same to other code."""
    match node:
        case ast.Call(ast.Attribute(value) as method, []):
            return value, lambda x: _having(node, func=_raw(f"({x}).{method.attr}"))
        case ast.Call(_, [value, *rest]):
            return value, lambda x: _having(node, args=[_raw(x), *rest])
    return None


def literals(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Constant(bool(truth)):
            yield repr(not truth), f"{shown(node)} is the opposite of what is needed."
        case ast.Constant(int(number) | float(number)):
            near = [number + 1, number - 1, 0, 1, -1, -number, number - 0.5, number + 0.5]
            near += [number * 10, number / 10] if isinstance(number, float) else []
            for code in dict.fromkeys([*map(repr, near), *scope.documented]):
                if code != repr(number):
                    yield code, f"{shown(node)} is not the right number in this place."
        case ast.Name(name, ast.Load()) if name not in scope.variables:
            yield repr(name), f"`{name}` is meant as text, so it needs quotes."
        case ast.Constant("" | " " as gap):
            yield repr(" " * (not gap)), f"{shown(node)} is not the right separator."
        case ast.Constant(str(word)) if word in scope.variables or word.isdigit():
            yield word, f"{shown(node)} is in quotes, which makes it a piece of text."


def calls(node: ast.AST, scope: Scope) -> Changes:
    if not isinstance(node, ast.Call):
        return
    function = node.func
    name = getattr(function, "attr", None) or getattr(function, "id", "")
    for other in _others(name, CONFUSED_FUNCTIONS):
        code = _having(function, attr=other, id=f"np.{other}")
        yield _having(node, func=_raw(code)), f"{shown(node)} needs another function than `{name}`."
    if isinstance(function, ast.Name) and name in ("sum", "max", "min", "round", "any", "all"):
        words = f"Python's own `{name}` does not work on a whole array as NumPy's does."
        yield _having(node, func=_raw(f"np.{name}")), words
    if name == "len" and len(node.args) == 1:
        for size in ("size", "shape[1]", "shape"):
            words = f"{shown(node)} counts only the rows, and another size is needed."
            yield f"({text(node.args[0])}).{size}", words
        words = f"{shown(node)} counts every entry, whether it is True or not."
        yield f"np.count_nonzero({text(node.args[0])})", words
    for given in scope.unused:
        yield _having(node, func=_raw(given)), f"{shown(function)} is called in place of `{given}`."


def axes(node: ast.AST, _: Scope) -> Changes:
    if isinstance(node, ast.Call) and text(node.func).rpartition(".")[2] in HAVE_AXES:
        keywords, keeping = node.keywords, _raw("keepdims=True")
        others = [word for word in keywords if word.arg != "axis"]
        has_axis = len(others) < len(keywords)
        words = "works along the wrong axis" if has_axis else "is not told which axis to work along"
        if has_axis:
            dropped = "drops its axis, so the result lines up wrongly. See `keepdims`"
            yield _having(node, keywords=[*keywords, keeping]), f"{shown(node)} {dropped}."
        for axis in ("axis=0", "axis=1", "axis=-1"):
            for added in ([_raw(axis)], [_raw(axis), keeping]):
                yield _having(node, keywords=[*others, *added]), f"{shown(node)} {words}."


def indices(node: ast.AST, _: Scope) -> Changes:
    if not isinstance(node, ast.Subscript):
        return
    whole, index, name = text(node.value), text(node.slice), shown(node)
    others = {f":, {index}": "picks along the first axis, where the second is needed"}
    match node.slice:
        case ast.Slice(start, stop, None):
            others[ast.unparse(ast.Slice(stop, start))] = "takes the wrong end"
            if start and stop:
                counted = ast.Slice(start, ast.BinOp(start, ast.Add(), stop))
                others[ast.unparse(counted)] = "needs the place to stop after `:`, not a length"
            elif stop:
                others[f"-({text(stop)}):"] = "takes the wrong end"
        case ast.Tuple([ast.Slice(None, None), second]):
            others[text(second)] = "picks along the second axis, where the first is needed"
        case ast.Tuple():
            pass
        case _:
            for part in (f":{index}", f"{index}:", f"{index}:{index} + 1"):
                others[part] = "picks one entry or row, where a slice is needed"
    for other, words in others.items():
        yield f"({whole})[{other}]", f"{name} {words}."


def statements(node: ast.AST, scope: Scope) -> Changes:
    code = text(node)
    match node:
        case ast.Assign([target], value):
            name, given = text(target), text(value)
            words = f"{shown(node)} replaces what `{name}` held, where it should add to it."
            yield f"{name} = {name} + ({given})", words
        case ast.AugAssign(target, op, value):
            name, symbol = text(target), SYMBOLS.get(type(op), "")
            words = f"`{symbol}=` changes the very array in `{name}`, which is needed as it was."
            yield f"{name} = {ast.unparse(ast.BinOp(target, op, value))}", words
            words = f"{shown(node)} builds on what `{name}` held, where it should replace it."
            yield f"{name} = {text(value)}", words
        case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
            yield f"return {text(value)}", "`print` only shows a value. Return it."
        case ast.Expr(value):
            yield f"return {code}", f"the result of {shown(value)} is never returned."
            for name in scope.variables:
                yield f"{name} = {code}", f"the result of {shown(value)} is not kept."
        case ast.Break():
            yield "continue", "`break` ends the whole loop, not just this round."
        case ast.Continue():
            yield "break", "`continue` ends only this round, and the loop goes on."
        case ast.If(test):
            yield f"if not ({text(test)}):", f"{shown(test)} is the opposite of the test."
            yield f"while {code[3:]}", f"{shown(node)} acts once at most, where it must repeat."


def loops(node: ast.AST, scope: Scope) -> Changes:
    if node in scope.looped_over and not text(node).startswith(("enumerate(", "zip(")):
        yield from _filled(LOOPS, node)


def surplus(node: ast.AST, _: Scope) -> Changes:
    match node:
        case ast.BinOp(left=left, right=right):
            for kept, dropped in [(left, right), (right, left)]:
                yield text(kept), f"{shown(dropped)} has no place in {shown(node)}."
        case ast.UnaryOp(operand=value):
            yield text(value), f"{shown(node)} is the opposite of what is needed."
        case ast.Attribute(value, "T"):
            yield text(value), f"{shown(value)} is transposed where it should not be."
        case ast.Subscript(value) if _is_value(node):
            yield text(value), f"{shown(node)} takes a part, where the whole is needed."
        case ast.List([value]):
            yield "[]", f"{shown(node)} should start empty."
            yield text(value), f"{shown(node)} has a pair of square brackets too many."
        case ast.Assign() | ast.AugAssign():  # not a call, whose removal only hides its error
            yield "pass", f"{shown(node)} does harm here."
    if isinstance(node, ast.Call):
        if step := _step(node):
            name = text(node.func).rpartition(".")[2]
            yield text(step[0]), f"{shown(step[0])} should not go through `{name}`."
        for word in node.keywords:
            kept_words = [other for other in node.keywords if other is not word]
            yield _having(node, keywords=kept_words), f"{shown(word)} does harm here."


def unused_names(node: ast.AST, scope: Scope) -> Changes:
    """A variable that nothing reads is the likeliest one to be missing somewhere."""
    if _is_value(node) or isinstance(node, ast.Constant):
        words = "stands where `NAME` is needed, which nothing uses"
        yield from _filled({"NAME": words}, node, scope.unused)
    if _is_value(node):
        yield from _filled(TERMS, node, scope.unused)


def other_names(node: ast.AST, scope: Scope) -> Changes:
    if _is_value(node) and text(node) in scope.variables:
        others = [name for name in scope.variables if name != text(node)]
        words = "is not the variable that is needed in this place"
        yield from _filled({"NAME": words}, node, others)


def other_targets(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Assign([ast.Name(name)], value):
            for other in scope.variables:
                if name in scope.unused or other == f"self.{name}":
                    words = f"this is kept as `{name}`, but the code goes on with `{other}`."
                    yield f"{name} = {other} = {text(value)}", words
                words = f"this replaces the whole of `{name}`, where it should set one entry."
                yield f"{name}[{other}] = {text(value)}", words


def missing_arguments(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.Call) and len(node.args) < 4:
        sizes = [size for name in scope.variables for size in (f"{name}.shape", f"len({name})")]
        for code in dict.fromkeys([*scope.unused, *scope.variables, *scope.documented, *sizes]):
            for new in ([*node.args, _raw(code)], [_raw(code), *node.args]):
                yield _having(node, args=new), f"{shown(node)} lacks an argument."
    elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Tuple):
        for name in scope.variables:
            for index in (f"{name}, {text(node.slice)}", f"{text(node.slice)}, {name}"):
                yield f"({text(node.value)})[{index}]", f"{shown(node)} lacks an index."
    elif isinstance(node, ast.Return) and node.value:
        parts = ", ".join(map(text, getattr(node.value, "elts", [node.value])))
        for name in scope.variables:
            yield f"return {parts}, {name}", f"{shown(node)} leaves out `{name}`."


def fixed_numbers(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        forms = ["NAME", "len(NAME)", "NAME.shape[1]"]
        words = "is fixed, where the number must come from `NAME`"
        yield from _filled(dict.fromkeys(forms, words), node, scope.variables)


def likely_steps(node: ast.AST, _: Scope) -> Changes:
    if _is_value(node):
        yield from _filled(LIKELY_STEPS, node)


def other_steps(node: ast.AST, scope: Scope) -> Changes:
    if _is_value(node):
        yield from _filled(OTHER_STEPS, node)
        own = [name for name in scope.functions if f"{name}(_)" not in OTHER_STEPS]
        yield from _filled({"NAME(_)": "has not been through `NAME`"}, node, own)


def missing_terms(node: ast.AST, scope: Scope) -> Changes:
    if _is_value(node):
        yield from _filled(TERMS, node, [v for v in scope.variables if v not in scope.unused])


# In the order in which they are tried.
SIMPLEST: list[Kind] = [surplus, brackets, call_brackets, operators, orders, calls, axes]
SIMPLEST += [indices, statements, loops, literals]
OF_NAMES: list[Kind] = [unused_names, other_targets, other_names, fixed_numbers]
OF_STEPS: list[Kind] = [missing_arguments, likely_steps, other_steps]
OFTEN_REPEATED: list[Kind] = [operators, orders, calls, axes, literals, surplus]
OFTEN_REPEATED += [other_names, likely_steps]
