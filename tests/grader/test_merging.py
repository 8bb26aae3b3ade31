"""A correction reaches work in progress, and every answer stays with its own task."""

import ast
import json

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncourse.handout.merging import merge

STUB = "    raise NotImplementedError"
NAMES = list("abcde")


def function(name, body=STUB, doc="Do it."):
    return f'def {name}(x):\n    """{doc}"""\n{body}'


def module(blocks):
    return (
        "\n\n\n".join(['"""A lesson."""', *blocks, "if __name__ == '__main__':\n    a(1)\n"])
    ).encode()


def notebook(blocks):
    cells = [nbformat.v4.new_code_cell(text, id=f"cell-{at}") for at, text in enumerate(blocks)]
    for cell in cells:
        if "return" in cell.source:
            cell.outputs = [nbformat.v4.new_output("stream", text="mine")]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()


def functions(content):
    if content.startswith(b"{"):
        nbformat.validate(book := json.loads(content))
        assert len({cell["id"] for cell in book["cells"]}) == len(book["cells"])
        for cell in book["cells"]:
            assert bool(cell["outputs"]) == ("return" in "".join(cell["source"]))
        content = "\n".join("".join(cell["source"]) for cell in book["cells"])
    return {
        node.name: (ast.get_docstring(node), ast.unparse(node.body[-1]))
        for node in ast.parse(content).body
        if isinstance(node, ast.FunctionDef)
    }


SOME = st.sets(st.sampled_from(NAMES))


@pytest.mark.parametrize("form", [module, notebook])
@given(added=SOME, answered=SOME, corrected=SOME, scratched=SOME)
def test_answers_corrections_and_new_tasks_all_survive(form, added, answered, corrected, scratched):
    added -= {"c"}
    answered -= added
    docs = {name: "Do it well." if name in corrected else "Do it." for name in NAMES}
    mine = []
    for name in (name for name in NAMES if name not in added):
        mine.append(
            function(name, f"    y = x\n\n    return {name!r}" if name in answered else STUB)
        )
        mine += [f"print({name}(1))"] if name in scratched else []
    base = form([function(name) for name in NAMES if name not in added])
    merged = merge(base, form(mine), form([function(n, doc=docs[n]) for n in NAMES]), NAMES)
    assert merged.conflicts == []
    assert functions(merged.content) == {
        name: (docs[name], f"return {name!r}" if name in answered else STUB.strip())
        for name in NAMES
    }
    assert merged.content.count(b"print(") == len(scratched - added)


def test_a_real_conflict_keeps_the_students_lines_and_takes_the_other_corrections():
    base = module([function("a"), function("b")])
    mine = module([function("a", "    return 1", "My notes."), function("b")])
    theirs = module([function(name, doc="Better.") for name in "ab"])
    merged = merge(base, mine, theirs, "ab")
    assert merged.conflicts == ["a"]
    assert functions(merged.content) == {
        "a": ("My notes.", "return 1"),
        "b": ("Better.", STUB.strip()),
    }


def test_line_ends_a_stray_byte_and_a_syntax_error_are_left_as_they_were():
    def saved(blocks):
        return b"\xef\xbb\xbf" + module(blocks).replace(b"\n", b"\r\n").replace(b"~", b"\xeb")

    body = "    return (x  # Zo~"
    merged = merge(
        module([function("a")]),
        saved([function("a", body)]),
        module([function("a", doc="B.")]),
        "a",
    )
    assert merged == (saved([function("a", body, "B.")]), [])


def test_a_file_written_from_scratch_still_gets_the_new_task():
    base, theirs = (module([function(name) for name in names]) for names in ("ac", "abc"))
    merged = merge(base, b"def c(x): return 3\ndef a(x): return 1\n", theirs, "abc")
    assert [body for _, body in sorted(functions(merged.content).values(), key=str)] == [
        STUB.strip(),
        "return 1",
        "return 3",
    ]
