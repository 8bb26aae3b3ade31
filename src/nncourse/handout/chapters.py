"""A lesson's chapter, as a page that works offline and as the first cells of its notebook."""

import base64
import re

from nncourse.course import Lesson
from nncourse.errors import UsageError
from nncourse.files import read_text

FIGURE = re.compile(r"(!\[[^\]]*\]\()([\w/.-]+\.png)\)")


def sections(lesson: Lesson) -> list[str]:
    """Its Markdown, cut at each heading and with its figures inside it; nothing if it has none."""

    def embedded(figure: re.Match[str]) -> str:
        if not (path := lesson.chapter.parent / figure[2]).is_file():
            raise UsageError(f"{lesson.chapter} shows {figure[2]}, which is missing.")
        return f"{figure[1]}data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()})"

    if not lesson.chapter.is_file():
        return []
    text = FIGURE.sub(embedded, read_text(lesson.chapter).replace("\r\n", "\n"))
    return [section.strip() for section in re.split(r"(?m)^(?=## )", text)]


def page(lesson: Lesson) -> bytes:
    """Formulas become MathML, which browsers typeset with no script and no download."""
    from latex2mathml.converter import convert
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    from nncourse.output.html import render

    def typeset(formula: str, options: dict[str, bool]) -> str:
        formula = formula.replace(r"\bar{", r"\overline{")  # browsers draw a bar too faintly
        # They also leave no gap between a function's name and its argument.
        formula = re.sub(r"\\(log|exp|tanh|max|min) (?=[\w\\])", r"\\\1\\,", formula)
        return convert(formula, display="block" if options["display_mode"] else "inline")

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    body = markdown.use(dollarmath_plugin, renderer=typeset).render("\n\n".join(sections(lesson)))
    return render("chapter.html", title=lesson.title, body=body)
