"""The comments in a solution that say what a student gets in place of each answer."""

import re
from functools import lru_cache

BLOCK = re.compile(
    r"^( *)# BEGIN SOLUTION\n.*?(?:^ *# INSTEAD\n(.*?))?^ *# END SOLUTION$",
    re.MULTILINE | re.DOTALL,
)


@lru_cache(maxsize=32)
def without_answers(solution: str) -> str | None:
    """The stub, or None if the markers do not pair up."""

    def issued(block: re.Match[str]) -> str:
        if block[2] is None:
            return f"{block[1]}raise NotImplementedError"
        return re.sub(r"(?m)^ *#$|^( *)# ", r"\1", block[2]).rstrip("\n")

    text, count = BLOCK.subn(issued, solution)
    is_sound = count and count == solution.count("BEGIN SOLUTION") and "END SOLUTION" not in text
    return text if is_sound else None
