"""What a student would print to understand an error: the values on its line, and the name meant."""

import contextlib
import inspect
import keyword
import re
import sys
from difflib import get_close_matches
from functools import reduce
from types import FrameType, ModuleType
from typing import Any

import numpy as np

NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?!\w*=[^=])")
STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")
# Where the course's functions live, by how its lessons spell them.
HOMES = {"np": "numpy", "layers": "keras.layers", "ops": "keras.ops", "keras": "keras"}
HOMES |= {f"keras.{part}": f"keras.{part}" for part in ("optimizers", "regularizers", "callbacks")}
HOMES |= {f"keras.{part}": f"keras.{part}" for part in ("losses", "metrics", "utils", "models")}
HOMES |= {"np.random": "numpy.random", "np.linalg": "numpy.linalg"}
UNKNOWN_IDENTIFIER = re.compile(r"Could not interpret (\w+) (?:function )?identifier: (\w+)")
UNKNOWN_KEYWORD = re.compile(r"(?:keyword argument |(?:passed to \w+|recognized): \{)'(\w+)'")
UNKNOWN_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")
NAMED_BY_TEXT = re.compile(r"\b(?:activation|loss|optimizer|metrics|monitor)=\[?(\w+)\b(?![.(])")
# What `np.random` and other languages call a method that has another name here.
ELSEWHERE = {"randint": "integers", "rand": "random", "randn": "standard_normal", "push": "append"}
REGISTRIES = {"loss": "losses", "metric": "metrics", "activation": "activations"}
REGISTRIES |= {"optimizer": "optimizers"}


def values_on(line: str, frame: FrameType) -> str:
    """The line's variables, as in 'Here w is an array (4,), n is 3.'"""
    visible, said = frame.f_globals | dict(frame.f_locals), []
    for name in dict.fromkeys(NAME.findall(STRING_OR_COMMENT.sub("", line))):
        if name in visible and not keyword.iskeyword(name) and (kind := _kind(visible[name])):
            said.append(f"{name} is {kind}")
    return f"Here {', '.join(said[:6])}." if said else ""


def _kind(value: Any) -> str:
    """Only by type, so that none of the student's own code runs."""
    if type(value) is np.ndarray:
        numbers = "" if value.dtype == np.float64 else f" of {value.dtype}"
        return f"an array {value.shape}{numbers}"
    if type(value).__module__.startswith("tensorflow") and hasattr(value, "dtype"):
        return f"a tensor {tuple(value.shape)} of {value.dtype.name}"
    if type(value).__module__.startswith("pandas") and hasattr(value, "index"):
        label = f" whose first row is labelled {value.index[0]}" if len(value) else ""
        return f"a {type(value).__name__} {value.shape}{label}"
    if type(value) in (list, tuple) and {*map(type, value)} == {np.ndarray} and len(value) < 7:
        return f"a {type(value).__name__} of arrays {', '.join(str(a.shape) for a in value)}"
    if type(value) in (list, tuple, dict):
        return f"a {type(value).__name__} of {len(value)}"
    if type(value) is float or isinstance(value, np.floating):
        return str(float(f"{value:.4g}"))  # with its point, so that 2.0 does not pass for 2
    if value is None or type(value) in (int, bool, str) or isinstance(value, np.integer):
        return str(value)[:30] if type(value) is not str else repr(value[:30])
    return ""


def _keyword_meant(word: str, line: str, frame: FrameType) -> str:
    """Look for an unknown keyword among the parameters of every function that the line calls."""
    visible, known = frame.f_globals | dict(frame.f_locals), list[str]()
    for called in re.findall(r"(?<![\w.])([A-Za-z_][\w.]*)\(", line):
        first, *rest = called.split(".")
        with contextlib.suppress(KeyError, AttributeError, TypeError, ValueError):
            known += inspect.signature(reduce(getattr, rest, visible[first])).parameters
    if word in known:
        return f"`{word}=` belongs to another call on this line. Look at where its brackets close."
    close = get_close_matches(word, known, 1, cutoff=0.65)
    return f"Did you mean `{close[0]}=`?" if close else ""


def name_meant(error: BaseException, frame: FrameType | None, line: str) -> str:
    if frame and (match := UNKNOWN_KEYWORD.search(str(error.args[:1]))):
        return _keyword_meant(match[1], line, frame)
    if match := UNKNOWN_IDENTIFIER.search(str(error.args[:1])):
        registry = sys.modules.get(f"keras.{REGISTRIES.get(match[1])}")
        names = [name.lower() if match[1] == "optimizer" else name for name in dir(registry)]
        close = get_close_matches(match[2].lower(), [*filter(str.islower, names), "accuracy"], 1)
        return f'Did you mean "{close[0]}"?' if close else ""
    name, instance = getattr(error, "name", None), frame and frame.f_locals.get("self")
    # Keras raises a layer's error anew, and only the words are left.
    match = UNKNOWN_ATTRIBUTE.search(str(error.args[:1]))
    if match and match[1] == type(instance).__name__:
        name, error = match[2], AttributeError(obj=instance)
    if not name or not isinstance(error, NameError | AttributeError):
        return ""
    homes = {short: sys.modules[full] for short, full in HOMES.items() if full in sys.modules}
    if isinstance(error, NameError):
        known = [*frame.f_locals, *frame.f_globals, *frame.f_builtins] if frame else []
        if full := HOMES.get(name) or {"plt": "matplotlib.pyplot"}.get(name):
            spelling = name if full == name else f"{full} as {name}"
            return f"Nothing has imported it. Add `import {spelling}` at the top."
        if name in ("numpy", "math", "random"):
            return f"Nothing has imported it under that name. Add `import {name}` at the top."
        if frame and len(name) == 1 and frame.f_code.co_names == (name,) and not frame.f_locals:
            return f'To give the letter itself, put it in quotes: "{name}".'
        if name.islower() and name in NAMED_BY_TEXT.findall(line):
            return f'Did you mean "{name}", in quotes?'
        if name in getattr(instance, "__dict__", ()):
            return f"Did you mean `self.{name}`?"
        options, owner = known, None
    else:
        options, owner = dir(error.obj), error.obj
    for option in options:
        if option.lower() == name.lower():
            return f"Did you mean `{option}`? Capitals matter."
    for other in (f"set_{name}", ELSEWHERE.get(name)):
        if other in options:
            return f"Did you mean `{other}`?"
    if name in ("length", "len") and hasattr(owner, "__len__"):
        return "Did you mean the function `len(...)`?"
    if name in ("load", "load_model") and "load_weights" in options:
        return "Did you mean `keras.models.load_model(path)`?"
    if name == "append" and type(owner) is np.ndarray:
        return "Only a list has `append`. Collect in a list, and make it an array at the end."
    operation = name.replace("astype", "cast")
    if _kind(owner).startswith("a tensor") and hasattr(homes.get("ops"), operation):
        return f"A tensor has no such method. Use `ops.{operation}(tensor, ...)`."
    is_self = owner is not None and owner is instance
    if is_self and not get_close_matches(name, options, 1, cutoff=0.85):
        return f"Nothing has set `self.{name}`. A method keeps a value only if it writes `self.`."
    if type(owner) in (list, tuple) and hasattr(np.ndarray, name):
        return f"Arrays have `{name}`, but this is a {type(owner).__name__}. `np.array` makes one."
    is_lookup = isinstance(error, NameError) or isinstance(owner, ModuleType | np.ndarray)
    # A name of a letter or two is far more likely to be the student's own variable.
    for short, module in homes.items() if is_lookup and len(name) > 2 else ():
        if name in dir(module) and not isinstance(getattr(module, name), ModuleType):
            return f"Did you mean `{short}.{name}`?"
    close = get_close_matches(name, [o for o in options if not o.startswith("_")], 1, cutoff=0.75)
    return f"Did you mean `{close[0]}`?" if close else ""
