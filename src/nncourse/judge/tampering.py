"""Notice code that reaches for the grader's own modules without importing them."""

import re

from nncourse.reading.answer import Answer, read_statements
from nncourse.reading.cells import Unreadable

COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
REACHING = re.compile(
    r"nncourse\W{1,4}(?:worker|judge|checks|process|wire)\b"
    r"|\b(?:__globals__|f_globals|get_objects|get_referrers|_current_frames)\b"
    r"|modules\b.{0,200}['\"][\w.]*(?:nncourse|recorder|guards)",
    re.DOTALL,
)


def concerns(answer: Answer) -> list[str]:
    """Lines for the instructor to read. They never change a mark."""
    found = []
    for name, content in {answer.name: answer.content, **answer.helpers}.items():
        try:
            statements = read_statements(name, content)
        except Unreadable:
            continue
        for statement in statements:
            if match := REACHING.search(COMMENT.sub("", statement.code)):
                words = " ".join(match[0].split())[-60:]
                found.append(f"{statement.place} may reach for the grader's own modules: {words}")
    return found[:3]
