"""Let a lesson's script do all that it can while some tasks are still unwritten."""

import ast
import sys
import traceback
from types import TracebackType

from nncourse.worker.guards import is_unwritten

NAME = "_as_far_as_possible"


class Attempts(ast.NodeTransformer):
    """Wraps each statement of `main`, so that one which needs an unwritten task is passed over."""

    def __init__(self) -> None:
        self.needed: list[str] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        if node.name == "main":
            context = [ast.withitem(ast.Name(NAME, ast.Load()))]
            node.body = [ast.copy_location(ast.With(context, [part]), part) for part in node.body]
        return ast.fix_missing_locations(node)

    def __enter__(self) -> None:
        pyplot = sys.modules.get("matplotlib.pyplot")
        self._figures = set(pyplot.get_fignums()) if pyplot else set()

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        # As when a statement reads a variable that one which was passed over would have set.
        lacks_value = isinstance(error, NameError) and "not associated" in str(error)
        if error and is_unwritten(error):
            task = [*traceback.walk_tb(trace)][-1][0].f_code.co_qualname
            if task not in self.needed:
                self.needed.append(task)
                print(
                    f"Some of the lesson's script needs {task}. Write that next.", file=sys.stderr
                )
        elif not (self.needed and lacks_value):
            return False
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in set(pyplot.get_fignums()) - self._figures:
                pyplot.close(number)  # half drawn
        return True
