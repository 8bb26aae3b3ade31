"""Read single keys, without waiting and without Enter."""

import contextlib
import os
import sys
from collections.abc import Iterator

if sys.platform == "win32":
    import msvcrt

    def pressed() -> str:
        return msvcrt.getwch().lower() if msvcrt.kbhit() else ""

    single_keys = contextlib.nullcontext

else:
    import select
    import termios
    import tty

    def pressed() -> str:
        is_waiting = select.select([0], [], [], 0)[0]
        return os.read(0, 1).decode(errors="ignore").lower() if is_waiting else ""

    @contextlib.contextmanager
    def single_keys() -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if os.isatty(0):
                stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
                tty.setcbreak(0, termios.TCSANOW)
            yield
