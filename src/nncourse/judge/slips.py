"""Recognise a beginner's slips of plain Python in a task that has failed.

These only word a failure. They never cause one, and each says no more than the code shows.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator

from nncourse.reading.statements import Statement, parse

IN_PLACE = {"append", "extend", "insert", "reverse", "fill", "compile", "set_weights"}
IN_PLACE |= {"summary", "show"}
IN_PLACE |= {"sort", "add"}  # these also name functions of NumPy's that give a value
HAS_ADD = re.compile(r"Sequential|layers\.|\bset\(")  # a DataFrame's `add` gives a value too
LIBRARIES = {"np", "numpy", "ops", "tf", "keras", "layers", "re", "math", "char"}
ACTS = ("save", "set", "put", "copyto", "fill_", "place")  # NumPy's functions that change something
Slip = tuple[ast.AST, str]


def slips(definition: Statement, functions: Collection[str], gave_none: bool) -> list[str]:
    """`functions` are the names that the file defines or imports."""
    found: list[Slip] = []
    for function in _functions(definition):
        found += _returns_in_loops(function)
        found += _loops_that_forget(function)
        found += _results_that_are_none(function)
        found += _hidden_functions(function, functions)
        found += _layers_used_twice(function)
        found += _classes_not_made(function)
        found += _results_thrown_away(function)
        found += _comparisons_that_mislead(function)
        found += _signs_out_of_order(function, definition.code)
    if gave_none and not found:
        found += [slip for task in _functions(definition)[:1] for slip in _missing_returns(task)]
    return _placed(definition, found)


def loose_ends(definition: Statement) -> list[str]:
    """Values that nothing reads. Right code seldom has any, but they need not be the cause."""
    found: list[Slip] = []
    for function in _functions(definition):
        if ast.unparse(function.body[-1]).startswith(("raise", "return None")):
            continue  # a method that is not written yet, or that has nothing to do
        read = _names(function, ast.Load)
        read |= {"self", "_", "history"}  # tutorials keep what `fit` returns, needed or not
        # `w -= step` changes the caller's array, so it is a use of the argument `w`.
        changed = (node.target for node in ast.walk(function) if isinstance(node, ast.AugAssign))
        used = read | set(map(ast.unparse, changed))
        for node in ast.walk(function):
            match node:
                case ast.arg(name) if name not in used and node in function.args.args:
                    found.append((node, f"the argument `{name}` is never used."))
                case ast.Assign([ast.Name(name)]) if name not in read:
                    found.append((node, f"`{name}` is given a value, but is never used."))
    return _placed(definition, found)


def _functions(definition: Statement) -> list[ast.FunctionDef]:
    nodes = ast.walk(parse(definition.code))
    return [node for node in nodes if isinstance(node, ast.FunctionDef)]


def _placed(definition: Statement, found: list[Slip]) -> list[str]:
    above = definition.place.line - 1
    said = (f"Line {above + getattr(node, 'lineno', 1)}: {words}" for node, words in found)
    return list(dict.fromkeys(said))[:2]


def _missing_returns(function: ast.FunctionDef) -> Iterator[Slip]:
    last = function.body[-1]
    if any(isinstance(node, ast.Return) and node.value for node in ast.walk(function)):
        if isinstance(last, ast.If | ast.For | ast.While):
            yield last, "there is a way through this block that meets no `return`."
    elif ast.unparse(last).startswith("print("):
        yield last, "`print` only shows a value. The caller gets it only from `return`."
    else:
        yield last, "the function ends here, and no `return` gives its result back."


def _signs_out_of_order(function: ast.FunctionDef, code: str) -> Iterator[Slip]:
    for node in (node for node in ast.walk(function) if isinstance(node, ast.Assign)):
        if typed := re.match(r"[^=]* =([+-]) ", code.split("\n")[node.lineno - 1]):
            yield node, f"`={typed[1]}` replaces the value. To change it, write `{typed[1]}=`."


def _returns_in_loops(function: ast.FunctionDef) -> Iterator[Slip]:
    def always_returns(body: list[ast.stmt]) -> bool:
        match body[-1:]:
            case [ast.If(_, yes, no)]:
                return always_returns(yes) and always_returns(no)
        return bool(body) and isinstance(body[-1], ast.Return)

    for loop in (node for node in ast.walk(function) if isinstance(node, ast.For | ast.While)):
        goes_on = any(isinstance(node, ast.Continue) for node in ast.walk(loop))
        if always_returns(loop.body) and not goes_on:
            words = "`return` is inside the loop, so the loop runs only once. Return after it."
            yield loop.body[-1], words


def _loops_that_forget(function: ast.FunctionDef) -> Iterator[Slip]:
    for loop in (node for node in ast.walk(function) if isinstance(node, ast.For | ast.While)):
        if isinstance(loop, ast.While):
            parts = (ast.Compare, ast.cmpop, ast.Name, ast.Load, ast.Constant)
            is_plain = all(isinstance(node, parts) for node in ast.walk(loop.test))
            tested = _names(loop.test, ast.Load)
            if is_plain and tested and not tested & _changed_names(loop):
                yield loop, f"nothing in this loop changes `{ast.unparse(loop.test)}`."
        elif not any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop)):
            read_later = _names(function, ast.Load) - _names(loop, ast.Load)
            for node in (node for node in loop.body if isinstance(node, ast.Assign)):
                if (name := ast.unparse(node.targets[0])) in read_later:
                    yield node, f"each round replaces `{name}`, so only the last value is kept."


def _names(code: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(code) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _changed_names(code: ast.AST) -> set[str]:
    """Those that are given a value, or that may change in place, as by `a.pop()` or `del a[0]`."""
    changed = _names(code, ast.Store)
    for node in ast.walk(code):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name))) | ast.Subscript(
                ast.Name(name), ctx=ast.Store() | ast.Del()
            ):
                changed.add(name)
    return changed


def _results_that_are_none(function: ast.FunctionDef) -> Iterator[Slip]:
    for node in ast.walk(function):
        match getattr(node, "value", None) if isinstance(node, ast.Assign | ast.Return) else None:
            case ast.Call(ast.Attribute(owner, method), given) if _works_in_place(
                ast.unparse(owner), method, given
            ) and (method != "add" or HAS_ADD.search(ast.unparse(function))):
                words = f"`{method}` works in place and gives None, which this line keeps."
                yield node, f"{words} Call it on a line of its own."
            case ast.Call(ast.Name("print")):
                yield node, "`print` shows a value but gives None. Return the value itself."


def _works_in_place(owner: str, method: str, arguments: list[ast.expr]) -> bool:
    if method != "shuffle":
        return method in IN_PLACE and owner.rpartition(".")[2] not in LIBRARIES
    # TensorFlow's shuffles give a result. That of a dataset is known by the size that it takes.
    takes_size = any(_is_number(a) or ast.unparse(a).startswith("len(") for a in arguments[:1])
    is_dataset = takes_size and not re.search("rng|random|gen", owner)
    return not (is_dataset or owner.startswith(("tf.", "keras.")))


def _hidden_functions(function: ast.FunctionDef, functions: Collection[str]) -> Iterator[Slip]:
    values = {argument.arg: argument for argument in function.args.args}
    defaults = zip(function.args.args[::-1], function.args.defaults[::-1], strict=False)
    numbers = {given.arg for given, default in defaults if _is_number(default)}
    assigned = {
        node.id
        for statement in ast.walk(function)
        if not isinstance(getattr(statement, "value", None), ast.Lambda | ast.Name | ast.Attribute)
        for target in getattr(statement, "targets", [getattr(statement, "target", ast.Pass())])
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name(name)) if name in numbers and name not in functions:
                yield node, f"`{name}` is this function's argument, a number. It cannot be called."
            case ast.Call(ast.Name(name)) if (name in functions or hasattr(builtins, name)) and (
                name in numbers or (name in assigned and name not in values)
            ):
                words = f"`{name}` is a variable in this function, which hides the function {name}."
                yield node, f"{words} Give one of them another name."


def _is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


def _layers_used_twice(function: ast.FunctionDef) -> Iterator[Slip]:
    def is_layer(node: ast.AST) -> bool:
        name = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
        return name.startswith(("Dense", "Conv", "Dropout"))

    advice = "so it is one layer used twice, not two layers. Make a new one each time."
    made = [n for n in ast.walk(function) if isinstance(n, ast.Assign) and is_layer(n.value)]
    for node in ast.walk(function):
        match node:
            case ast.BinOp(ast.List(items), ast.Mult()) if any(map(is_layer, items)):
                yield node, f"`*` repeats the very same layer, {advice}"
            case ast.BinOp(ast.List([ast.Call(ast.Name(kind))]), ast.Mult()) if kind[0].isupper():
                yield (
                    node,
                    f"`*` repeats the very same {kind}. To get several, make each in a loop.",
                )
            case ast.List(items):
                for name in (ast.unparse(assignment.targets[0]) for assignment in made):
                    if [*map(ast.unparse, items)].count(name) > 1:
                        yield node, f"`{name}` is in the list more than once, {advice}"
    added = [
        ast.unparse(node.args[0])
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add" and node.args
    ]
    names = [ast.unparse(assignment.targets[0]) for assignment in made]
    for name, assignment in zip(names, made, strict=True):
        if added.count(name) > names.count(name):
            yield assignment, f"`{name}` is added more than once, {advice}"


def _classes_not_made(function: ast.FunctionDef) -> Iterator[Slip]:
    for node in ast.walk(function):
        match node:
            case (
                ast.keyword("callbacks" | "optimizer" | "loss", given)
                | ast.Call(ast.Attribute(attr="Sequential" | "add"), [given])
                | ast.ListComp(given)
            ):
                items = given.elts if isinstance(given, ast.List) else [given]
            case _:
                items = []
        for item in items:
            name = getattr(item, "attr", None) or getattr(item, "id", "")
            if re.fullmatch("SGD|[A-Z]+[a-z][A-Za-z0-9]+", name):
                yield item, f"`{name}` is a class. To make an object of it, add `(...)`."


def _results_thrown_away(function: ast.FunctionDef) -> Iterator[Slip]:
    for node in (node for node in ast.walk(function) if isinstance(node, ast.Expr)):
        match node.value:
            case ast.Call(ast.Attribute(attr="reshape" | "astype" | "flatten" | "copy" as method)):
                yield node, f"`{method}` gives a new array and changes nothing. Keep its result."
            case ast.Call(
                ast.Attribute(attr="fillna" | "dropna" | "drop" as method), keywords=named
            ) if "inplace" not in [word.arg for word in named]:
                yield node, f"`{method}` gives a new table and changes nothing. Keep its result."
            case ast.Call(ast.Attribute(ast.Name("np" | "ops"), name)) if not (
                name.startswith(ACTS) or "out=" in ast.unparse(node)
            ):
                yield node, f"`{name}` gives a new array and changes nothing. Keep its result."
            case ast.Call(ast.Attribute(ast.Name("layers"), name)) if name[0].isupper():
                yield node, f"this makes a {name} layer, but never puts it into the model."
            case ast.Attribute(attr=name):
                yield node, f"`{name}` is only named here. To call it, add `()`."
            case ast.Compare(ops=[ast.Eq()]):
                yield node, "`==` only compares. To give something a value, write `=`."
            case ast.BinOp():
                yield node, "this works out a value, but neither keeps it nor returns it."


def _comparisons_that_mislead(function: ast.FunctionDef) -> Iterator[Slip]:
    for node in (node for node in ast.walk(function) if isinstance(node, ast.Compare)):
        for side in node.comparators:
            match side:
                case ast.Attribute(attr="nan"):
                    yield node, "nan equals nothing, not even itself. Ask `np.isnan` or `.isna()`."
                case ast.BinOp(left, ast.BitAnd() | ast.BitOr()) if len(node.ops) > 1 or (
                    isinstance(left, ast.Constant)
                ):
                    yield node, "`&` and `|` are done before comparing. Bracket each comparison."
