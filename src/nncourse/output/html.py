"""Render self-contained pages. Whatever is put into a template stays text."""

import base64
import hashlib
import re
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from nncourse.results import figure
from nncourse.tables import format_number


def prose(text: str) -> Markup:
    """A message, with what it has between backticks set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def percent(part: float, whole: float) -> str:
    """Only all is 100%, and only none is 0%."""
    rounded = round(100 * part / whole)
    return f"{min(max(rounded, 1), 99) if 0 < part < whole else rounded}%"


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def script(name: str) -> tuple[Markup, str]:
    """One of ours, and the digest by which a page's policy allows it and no other."""
    code = (files("nncourse.output") / "templates" / name).read_text(encoding="utf-8")
    return Markup(code), base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


_templates = Environment(
    loader=PackageLoader("nncourse.output"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(figure=figure, number=format_number, percent=percent)
_templates.globals.update(counted=counted, script=script)
_templates.filters["prose"] = prose


def render(template: str, **values: object) -> bytes:
    """The page, in the UTF-8 that it declares."""
    return _templates.get_template(template).render(values).encode(errors="replace")
