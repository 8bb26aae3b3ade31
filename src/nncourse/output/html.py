"""Render self-contained pages. Whatever is put into a template stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from nncourse.results import figure

_templates = Environment(
    loader=PackageLoader("nncourse.output"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["figure"] = figure


def render(template: str, **values: object) -> bytes:
    """The page, in the UTF-8 that it declares."""
    return _templates.get_template(template).render(values).encode(errors="replace")
