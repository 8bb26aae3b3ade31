"""Start the course: `python course.py`. Any `nncourse COMMAND` is `python course.py COMMAND`.

The first run installs what the course needs into the folder .venv.
"""

import os
import sys

ROOT = os.path.dirname(os.path.realpath(__file__))
sys.path[0] = os.path.join(ROOT, "src")  # so that a file of yours named random.py hides nothing

import hashlib  # noqa: E402
import subprocess  # noqa: E402
from pathlib import Path  # noqa: E402

from nncourse.machine import unsupported  # noqa: E402

LONGEST_ROOT = 60  # Windows allows a path 260 characters, and TensorFlow's own take most of them
VENV = Path(ROOT, ".venv")
if os.name == "nt" and len(ROOT) > LONGEST_ROOT and not VENV.exists():
    name = hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:8]
    VENV = Path(os.environ.get("LOCALAPPDATA") or Path.home(), "nncourse", name)
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(stamp: str, announcement: str, *what: str) -> None:
    """Run pip, unless it has already run for these requirements and this place."""
    lists = [Path(ROOT, name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    wanted, done = b"".join([os.fsencode(ROOT), *lists]), VENV / stamp
    if done.exists() and done.read_bytes() == wanted:
        return
    print(announcement, file=sys.stderr)
    pip = [PYTHON, "-P", "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    if subprocess.call([*pip, *what], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed. It needs a network and 1 GB of disk. Try this command again.")
    done.write_bytes(wanted)


def run(*arguments: str) -> int:
    typed = "python course.py" if os.name == "nt" else "python3 course.py"
    environment = dict(os.environ, NNCOURSE_COMMAND=typed)
    process = subprocess.Popen([PYTHON, "-P", "-m", *arguments], env=environment)
    while process.returncode is None:
        try:
            process.wait()
        except KeyboardInterrupt:  # the command gets Ctrl-C too, and decides what it means
            continue
    return process.returncode


def main(arguments: "list[str]") -> int:
    if not (os.path.exists(PYTHON) and any(Path(PYTHON).parent.glob("pip*"))):
        if unsupported():
            sys.exit(unsupported())
        if subprocess.call([sys.executable, "-I", "-m", "venv", str(VENV)]):
            sys.exit(f"Making {VENV} failed. Delete it and retry. Ubuntu needs python3-venv first.")
    install(".ready", "Installing NumPy and the rest. This takes about a minute, once.", "-e.")
    if arguments != ["jupyter"]:
        return run("nncourse", *(arguments or ["watch"]))
    install(".jupyter", "Installing Jupyter. This takes a minute, once.", "jupyterlab")
    return run("nncourse", "notebooks") or run("jupyterlab", os.path.join(ROOT, "notebooks"))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
