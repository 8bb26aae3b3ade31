"""Run a lesson as a script, on stock Keras, where `breakpoint()` works."""

import os
import subprocess
import sys
from pathlib import Path

from nncourse.process.launch import QUIET_TENSORFLOW


def run_script(path: Path, arguments: list[str]) -> int:
    command = [sys.executable, "-P", "-m", __name__, str(path), *arguments]
    return subprocess.call(command, env=QUIET_TENSORFLOW | {"MPLBACKEND": "Agg"} | dict(os.environ))


def _main() -> None:
    import logging
    import runpy

    from nncourse.checks.advice import explain
    from nncourse.errors import UsageError
    from nncourse.reading.cells import Place
    from nncourse.worker import guards

    # Lessons build many models on purpose, which TensorFlow takes for needless retracing.
    logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in str(record.msg))
    sys.argv = sys.argv[1:]
    path = sys.argv[0]
    sys.path.append(os.path.dirname(path))  # last, so that a stray keras.py hides nothing
    guards.remember(Place(path, 0, 1), Path(path).read_text(encoding="utf-8-sig", errors="replace"))
    try:
        runpy.run_path(path, run_name="__main__")
    except KeyboardInterrupt:
        sys.exit(130)
    except UsageError as error:
        sys.exit(str(error))
    except Exception as error:
        failure = guards.failure(error)
        if isinstance(error, NotImplementedError):
            sys.exit(f"{failure.place}: the script needs {failure.function}. Write that next.")
        sys.exit(explain(failure))


if __name__ == "__main__":
    _main()
