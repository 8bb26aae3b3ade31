"""What `get_ipython()` gives. IPython turns each magic and shell escape into a call of it."""

import builtins
import sys
from pathlib import Path
from types import FrameType
from typing import Any

PYLAB = "import numpy as np, matplotlib.pyplot as plt\nfrom matplotlib.pylab import *"


class Shell:
    """Runs the magics that bind names or write files. The rest, and shell escapes, do nothing."""

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = sys._getframe(1)
        if name == "run":
            return _run(f"from {line.strip().removesuffix('.py')} import *", caller)
        return _run({"time": line, "pylab": PYLAB}.get(name, "None"), caller)

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in ("writefile", "file"):
            *options, path = line.split()
            with Path(path.strip("'\"")).open("a" if options else "w") as file:
                file.write(cell)

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: []


def _run(code: str, caller: FrameType) -> Any:
    padded, label = "\n" * (caller.f_lineno - 1) + code.strip(), caller.f_code.co_filename
    try:
        compiled = compile(padded, label, "eval")
    except SyntaxError:
        compiled = compile(padded, label, "exec")
    return eval(compiled, caller.f_globals, caller.f_locals)


def install() -> None:
    vars(builtins).update(get_ipython=Shell, display=lambda *shown, **_: print(*shown))
