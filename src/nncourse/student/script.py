"""Run a lesson as a script, where `breakpoint()` works."""

import os
import subprocess
import sys
from pathlib import Path

from nncourse.course import Course, Lesson
from nncourse.process.installing import ensure_keras
from nncourse.process.launch import QUIET_TENSORFLOW
from nncourse.reading.answer import read_statements
from nncourse.reading.cells import NOTEBOOK, Place, Unreadable
from nncourse.student.quiet import import_keras
from nncourse.worker import shell

KERAS = "--keras"


def run_script(course: Course, lesson: Lesson, path: Path, arguments: list[str]) -> int:
    command = [sys.executable, "-P", "-m", __name__]
    if lesson.uses_keras:
        ensure_keras(course, lambda text: print(f"Now {text}.", file=sys.stderr))
        command.append(KERAS)
    command += [str(path), *arguments]
    return subprocess.call(command, env=QUIET_TENSORFLOW | {"MPLBACKEND": "Agg"} | dict(os.environ))


def _parts(path: Path) -> list[tuple[Place, str]]:
    """A module runs whole. A notebook runs a statement at a time, without its broken lines."""
    content = path.read_bytes()
    if not NOTEBOOK.match(content):
        return [(Place(str(path), 0, 1), content.decode("utf-8-sig", errors="replace"))]
    shell.install()
    return [(s.place, s.code) for s in read_statements(str(path), content) if s.kind != "broken"]


def _main() -> None:
    import ast
    import logging
    import types

    from nncourse.checks.advice import explain
    from nncourse.errors import UsageError
    from nncourse.student.unfinished import NAME, Attempts
    from nncourse.worker import guards

    # Lessons build many models on purpose, which TensorFlow takes for needless retracing.
    logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in str(record.msg))
    sys.argv = sys.argv[1:]
    if sys.argv[0] == KERAS:
        del sys.argv[0]
        import_keras()
        from nncourse.worker.training import recorder

        recorder.install(use_fast_loop=True, report=lambda _: None)
    path = sys.argv[0]
    sys.path.append(os.path.dirname(path))  # last, so that a stray keras.py hides nothing
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(script).update({"__file__": path, NAME: (attempts := Attempts())})
    try:
        for place, code in _parts(Path(path)):
            label = guards.remember(place, code)
            tree = ast.parse("\n" * (place.line - 1) + code, label)
            exec(compile(attempts.visit(tree), label, "exec"), vars(script))
    except KeyboardInterrupt:
        sys.exit(130)
    except (UsageError, Unreadable) as error:
        sys.exit(str(error))
    except Exception as error:
        failure = guards.failure(error)
        if guards.is_unwritten(error):
            sys.exit(f"{failure.place}: the script needs {failure.function}. Write that next.")
        sys.exit(explain(failure))
    sys.exit(1 if attempts.needed else 0)


if __name__ == "__main__":
    _main()
