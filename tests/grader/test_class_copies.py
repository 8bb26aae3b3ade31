"""The search for copies, on the model-written answers of benchmarks/copies.py."""

import runpy
from types import SimpleNamespace

import pytest
from classes import marks
from hypothesis import given
from hypothesis import strategies as st
from students import CHECKOUT, FIRST, SOLVED
from toy import notebook, write

from nncourse.classroom.copies import REFERENCE, find_copies
from nncourse.classroom.folder import OutputFolder
from nncourse.classroom.grading import ClassRun
from nncourse.classroom.listing import Listing
from nncourse.classroom.shapes import Outliner
from nncourse.output.terminal import plain
from nncourse.reading.answer import Answer

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(CHECKOUT.root / "benchmarks")
    bench = SimpleNamespace(**runpy.run_path(CHECKOUT.root / "benchmarks/copies.py"))
HONEST = {f"s{at}": source for at, source in enumerate(bench.separate_answers(FIRST))}


@pytest.mark.parametrize("name", ["perceptron", "mnist"])
@pytest.mark.parametrize("disguise", ["verbatim", "renamed"])
def test_each_copy_is_found_and_nobody_else_is_pointed_out(name, disguise):
    lesson = CHECKOUT.lesson(name)
    honest = bench.separate_answers(lesson)
    for origin in [*range(len(honest)), None]:
        counts = bench.trial(lesson, honest, [(origin, disguise)])
        assert (counts[disguise] + counts["reference"], counts["innocent"]) == (1, 0)


def test_a_ring_does_not_hide_itself_but_the_usual_answer_is_no_copy():
    others = {f"t{n}": HONEST["s0"] + f"def f():\n    return {n} + 1" for n in range(30)}
    ring = {f"copy{n}": HONEST["s5"] for n in range(8)}
    assert set().union(*bench.reported(FIRST, HONEST | others | ring)) == {"s5", *ring}


def test_what_was_issued_is_no_evidence():
    for lesson in CHECKOUT.lessons:
        assert Outliner(lesson).outlines(Answer(lesson.filename, lesson.issued.encode())) == {}
    begun = FIRST.issued.replace("raise NotImplementedError\n", "return weight * x > -bias\n", 1)
    assert bench.reported(FIRST, {"ada": begun, "bob": begun, "cy": HONEST["s0"]}) == set()


def test_a_leaked_solution_is_pointed_out_however_many_have_it():
    leaked = {f"copy{n}": SOLVED for n in range(40)}
    assert bench.reported(FIRST, HONEST | leaked) == {frozenset([s, REFERENCE]) for s in leaked}


def test_a_written_answer_is_compared_by_its_words():
    lesson = CHECKOUT.lesson("clinic")
    own = "I looked at the loss before the first step, since the rate cannot have touched it yet, "
    own += "and it was huge only in the first case, so I scaled the pixels and lowered the rate."
    other = "The first loss differs between the two. Scaling cures one and a small step the other."
    texts = {"ada": own, "bob": f"Well, {own.upper()} That is all.", "cy": other}
    outlines = {
        name: Outliner(lesson).outlines(
            Answer(lesson.filename, f"def case_notes():\n    return {text!r}".encode())
        )["case_notes"]
        for name, text in texts.items()
    }
    assert [pair[:2] for pair in find_copies(outlines, None)] == [("bob", "ada")]


@given(st.sampled_from(list(HONEST.values())), st.data())
def test_any_damaged_file_is_outlined_and_listed_by_its_true_lines(tmp_path_factory, source, data):
    cut = data.draw(st.integers(0, len(source)))
    scraps = [
        "\n",
        "(",
        '"""',
        "\0",
        "\f",
        ";",
        "@",
        '"\\d"',
        " + 0x" + "f" * 4000,
        "\nclass A: 1\n",
    ]
    text = source[:cut] + "".join(data.draw(st.lists(st.sampled_from(scraps), max_size=3)))
    text += source[cut:]
    path = write(tmp_path_factory.mktemp("kept"), {FIRST.filename: text}) / FIRST.filename
    marked = {
        place._replace(line=place.line + line - 1)
        for _, place, step in Outliner(FIRST).steps(Answer.read(path))
        for line in step.lines
    }
    excerpts = Listing.of_kept(path).around(marked)
    shown = [line for excerpt in excerpts for line in excerpt.lines]
    assert {line.number for line in shown if line.is_marked} == {place.line for place in marked}
    true_lines = plain(text).split("\n")
    assert all(line.text.strip() == true_lines[line.number - 1].strip() for line in shown)


def test_copies_are_side_by_side_for_the_instructor_and_change_no_mark(browser, tmp_path):
    files = {f"{name}/{FIRST.filename}": HONEST[name] for name in ("s0", "s1", "s2")}
    files["copier/work.ipynb"] = notebook("# Mine", bench.renamed(HONEST["s2"], FIRST))
    files[f"finder/{FIRST.filename}"] = SOLVED
    out, download = tmp_path / "out", write(tmp_path / "class", files)
    options = {"lessons": [FIRST.name], "sandboxed": False}
    ClassRun(course=CHECKOUT, download=download, folder=OutputFolder(out), **options).run()
    assert set(marks(out).values()) == {("graded", "11")}
    for page in out.glob("feedback/*"):
        assert not any(word in page.read_text() for word in ("ikely cop", "reference solution"))

    tab = browser.new_page()
    tab.goto((out / "class.html").as_uri())
    tab.click("text=See 2 pairs side by side")
    tab.wait_for_selector("#pairs")
    assert tab.locator(".sides h3").all_inner_texts() == [
        *("s2", "copier"),
        *("finder", "the reference solution"),
    ]
    left, right = tab.locator("#pair-1 .sides > div").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "        log[-1] += 1" in "".join(left.locator("mark").all_inner_texts())
    assert "my_gol[-1] += 1" in "".join(right.locator("mark").all_inner_texts())
