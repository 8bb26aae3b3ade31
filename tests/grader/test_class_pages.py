"""The class page and the feedback pages of a class of 200, in a real browser."""

import json
import re
import shlex
import shutil
import sys
from collections import Counter

import pytest
from classes import command, grade, make_course
from hypothesis import given
from hypothesis import strategies as st
from toy import notebook, write

from nncourse.classroom.platforms import alphabetical, shortened
from nncourse.course import Course
from nncourse.judge.blame import stable_name
from nncourse.output.html import percent
from nncourse.wire import describe

FILE = "ex03_lists.py"
CHECKS = '''"""Lists."""
from nncourse.checks import task

HINTS = {"evens": [], "total": [], "mean": [], "sign": []}

@task("evens", points=2)
def test_evens(student, rng):
    found = student.evens(8)
    assert found == [0, 2, 4, 6], f"It gave {found}. Use `range` with a step."

@task("total", points=2)
def test_total(student, rng):
    number = int(rng.integers(3, 10**6))
    assert student.total([number, 1]) == number + 1, f"That is not {number} plus 1."

@task("mean", points=4)
def test_mean(student):
    assert student.mean([1, 3]) == 2, "That is not the mean."

@task("sign", points=2)
def test_sign(student):
    assert student.sign(-2) == -1, student.sign(-2)
'''
RIGHT = {
    "evens": "return list(range(0, x, 2))",
    "total": "return sum(x)",
    "mean": "return total(x) / len(x)",
    "sign": "return -1",
}
LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff" * 2
PHONE, DESKTOP = {"width": 320, "height": 640}, {"width": 1280, "height": 800}


def answer(**bodies):
    return "".join(
        f'def {task}(x):\n    """As issued."""\n    {body}\n\n'
        for task, body in (RIGHT | bodies).items()
    )


def class_of_200():
    files = {f"lists{n}/{FILE}": answer(evens=f"return list(range({n}))") for n in range(8)}
    # Each has a mistake that nobody else has, and there are more than the page shows.
    files |= {f"own{c}/{FILE}": answer(sign=f"return 'No {c}.'") for c in "abcdefghijklmnop"}
    files |= {f"Élodie/{FILE}": answer(evens="y = 1\n    return evns", sign="return sgn")}
    files |= {f"Zed/{FILE}": answer(total="return 0"), f"Emil/{FILE}": answer(total="return 0")}
    files |= {f"{LONG_NAME}/{FILE}": answer(total=f"raise ValueError('{'x' * 250}')")}
    files |= {"essay/essay.txt": "", "damaged.zip": "PK", "printed.zip": "PK"}
    cells = json.loads(notebook("# Title", answer(), "def sign(x):\n    x += 1\n    return 1 / 0"))
    cells["cells"][2]["execution_count"] = 9
    files |= {"book/work.ipynb": json.dumps(cells)}
    files |= {f"solutions/solutions/{FILE}": answer()}
    return files | {f"right{n}/{FILE}": answer() for n in range(200 - len(files))}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"))
    overrides = "student,lesson,task,points,reason\nZed,lists,total,1,My <b>lecture</b> misled\n"
    overrides += "printed,lists,,6,Marked from a printout\n"
    write(root, {f"tests/lessons/test_{FILE}": CHECKS, "out/overrides.csv": overrides})
    write(root / "class", class_of_200())
    grade(root, lessons=["lists"], jobs=2)
    return root / "out"


@pytest.fixture(scope="module")
def results(out):
    return {path.stem: json.loads(path.read_bytes()) for path in out.glob("results/*.json")}


@pytest.fixture
def visit(browser, out):
    """Open a page. It must raise no error, and ask for no other file."""
    tab, trouble = browser.new_page(viewport=DESKTOP), []
    tab.on("pageerror", trouble.append)
    tab.on("console", trouble.append)
    tab.on("request", lambda asked: asked.is_navigation_request() or trouble.append(asked))

    def go(name):
        tab.goto((out / name).as_uri())
        return tab

    yield go
    tab.close()
    assert not trouble


def shown(tab):
    rows = tab.locator("#students tbody tr:visible")
    return [name.removeprefix("student-") for name in rows.evaluate_all("r => r.map(x => x.id)")]


def tasks(result):
    return [task for lesson in result["lessons"] if result["files"] for task in lesson["tasks"]]


def test_who_needs_attention_is_on_the_first_screen_and_linked(visit):
    tab = visit("class.html")
    assert tab.locator("section").first.get_attribute("id") == "attention"
    links = {
        group.get_attribute("data-group"): group.locator("a[href^=feedback]").all_inner_texts()
        for group in tab.locator(".group").all()
    }
    assert links == {
        "refused": ["damaged"],
        "flagged": ["solutions"],
        "missing": ["essay"],
        "low": ["essay", "Emil", LONG_NAME],
    }
    assert tab.locator(".group").last.bounding_box()["y"] < DESKTOP["height"]
    tab.click(".group >> text=damaged")
    assert "could be read" in tab.inner_text("main")


def test_every_count_agrees_with_the_results(visit, results):
    tab = visit("class.html")
    assert sorted(shown(tab)) == sorted(results) and len(results) == 200
    makers = {}
    for student, result in results.items():
        for task in (task for task in tasks(result) if task["status"] == "failed"):
            makers.setdefault((task["name"], task["mistake"]), set()).add(student)
    for row in tab.locator("#mistakes tr:has(td)").all():
        name, count, said = row.locator("td").all_inner_texts()
        row.locator("a").click()
        one = next(
            task for task in tasks(results[shown(tab)[0]]) if task["name"] == name.split()[0]
        )
        assert set(shown(tab)) == makers.pop((one["name"], one["mistake"]))
        assert int(count.split()[0]) == len(shown(tab))
        assert said.strip() in [
            task["message"].replace("`", "") for s in shown(tab) for task in tasks(results[s])
        ]
    left_out = (
        f"{len(makers)} other mistakes, made by {len(set().union(*makers.values()))} students"
    )
    assert left_out in tab.inner_text("#mistakes")

    counts = Counter((t["name"], t["status"]) for result in results.values() for t in tasks(result))
    for row in tab.locator(".tasks tr:has(td)").all():
        name, _, rate, *others = row.locator("td").all_inner_texts()
        assert others == [str(counts[name, status]) for status in ("failed", "blocked", "todo")]
        assert abs(int(rate[:-1]) - 100 * counts[name, "passed"] / 197) < 1
    marks = Counter(min(9, int(r["mark"])) for r in results.values() if r["mark"] is not None)
    bars = tab.locator(".bands > div").evaluate_all("b => b.map(x => x.firstChild.data ?? 0)")
    assert [*map(int, bars)] == [marks[band] for band in range(10)]


def test_a_mistake_is_counted_whatever_its_figures_and_quoted_for_its_own_task(visit):
    tab = visit("class.html")
    top = tab.locator("#mistakes tr:has(td)").first
    assert "8 students" in top.inner_text()
    assert top.locator(".message code").all_inner_texts() == ["range", "x"]  # which is never used
    said = visit("feedback/Élodie.html")
    assert "'evns'" in said.inner_text("[id='lists.evens'] .message")
    assert "'sgn'" in said.inner_text("[id='lists.sign'] .message")


def test_the_table_sorts_filters_and_leads_to_the_code(visit, results):
    tab = visit("class.html")
    assert shown(tab)[:5] == ["book", "damaged", "Élodie", "Emil", "essay"]
    for is_falling in (False, True):
        tab.click("#students th >> text=Mark")
        *marks, blank = [results[student]["mark"] for student in shown(tab)]
        assert marks == sorted(marks, reverse=is_falling) and blank is None
    tab.click("#students th >> text=Name")
    assert shown(tab)[2] == "Élodie" and shown(tab)[-1] == "Zed"
    tab.select_option("#group", "lists.total")
    assert shown(tab) == ["Emil", LONG_NAME[:50], "Zed"]
    tab.select_option("#group", "")
    tab.fill("#search", "elodie")
    assert shown(tab) == ["Élodie"] and tab.inner_text("#shown") == "1 of 200"
    tab.click("[id='student-Élodie'] >> text=code")
    tab.locator("#lists-code >> text=return sum(x)").wait_for()
    assert tab.locator("#lists-code mark").all_inner_texts() == [
        "    return evns",
        "    return sgn",
    ]


def test_the_lines_in_question_are_marked_beside_the_message(visit):
    tab = visit("feedback/Emil.html")
    assert tab.locator("[id='lists.total'] mark").all_inner_texts() == ["    return 0"]
    numbers = tab.locator("[id='lists.total'] [data-line]").evaluate_all(
        "lines => lines.map(line => getComputedStyle(line, '::before').content)"
    )
    assert numbers == ['"5"', '"7"']
    assert "total does not pass its own checks" in tab.inner_text("[id='lists.mean']")
    tab = visit("feedback/book.html")
    assert tab.locator("[id='lists.sign'] mark").all_inner_texts() == ["    return 1 / 0"]
    assert tab.inner_text("[id='lists.sign'] .caption") == "ex03_lists.ipynb, cell 9"


def test_a_page_shows_one_score_with_the_override_in_it(visit):
    tab = visit("feedback/Zed.html")
    assert set(tab.locator(".score").all_inner_texts()) == {"5 / 10"}
    points = tab.locator(".task .number").all_inner_texts()
    assert points == ["2 / 2", "1 / 2", "0 / 4", "2 / 2"]
    assert "My <b>lecture</b> misled" in tab.inner_text("[id='lists.total']")


def test_work_marked_by_hand_is_not_also_called_unread(visit):
    tab = visit("feedback/printed.html")
    assert set(tab.locator(".score").all_inner_texts()) == {"6 / 10"}
    assert tab.locator(".notice").all_inner_texts() == [
        "Your instructor set these points: Marked from a printout"
    ]


def test_a_missing_file_is_said_once(visit):
    said = visit("feedback/essay.html").inner_text("main")
    assert said.count("No file for") == 1 and "missing" not in said


def test_no_page_holds_a_path_a_note_for_the_instructor_or_a_classmate(out, results):
    assert "course's own" in results["solutions"]["flags"][0]
    for student in results:
        page = (out / f"feedback/{student}.html").read_text(encoding="utf-8")
        assert str(out.parent) not in page and "own file." not in page.partition("<body>")[2]
        assert not {"Zed", "Emil", "Élodie", "right7"} & set(re.findall(r"\w+", page)) - {student}


def test_an_error_that_names_the_instructors_folders_is_shown_without_them(tmp_path):
    root = write(make_course(tmp_path), {f"tests/lessons/test_{FILE}": CHECKS})
    telling = f"import sys; raise ValueError(sys.prefix, bytes({list(bytes(root))}).decode())"
    write(root, {f"class/ada/{FILE}": answer(sign=telling)})
    grade(root, lessons=["lists"])
    page = (root / "out/feedback/ada.html").read_text(encoding="utf-8")
    assert "ValueError: (" in page and str(root) not in page and sys.prefix not in page


def test_the_command_on_a_feedback_page_works_in_the_students_own_folder(out, results, tmp_path):
    page = (out / "feedback/Emil.html").read_text(encoding="utf-8")
    typed = shlex.split(re.search("<pre>python3 course.py (.*?)</pre>", page)[1])
    shutil.copytree(
        Course(out.parent).checks, Course(make_course(tmp_path)).checks, dirs_exist_ok=True
    )
    write(tmp_path, {f"exercises/{FILE}": answer(total="return 0")})
    again = json.loads(command(tmp_path, *typed, "--json").stdout)
    assert again["lessons"] == results["Emil"]["lessons"]


@pytest.mark.parametrize("name", ["class.html", f"feedback/{LONG_NAME[:50]}.html"])
def test_a_page_fits_a_phone_and_prints_its_bars(visit, name):
    tab = visit(name)
    overhanging = """[...document.querySelectorAll("main *")].filter(
        (each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.tagName)"""
    for size, medium in ((PHONE, "screen"), ({"width": 700, "height": 990}, "print")):
        tab.set_viewport_size(size)
        tab.emulate_media(media=medium)
        assert tab.evaluate(overhanging) == []
        assert tab.evaluate("document.documentElement.scrollWidth") == size["width"]
    kept = tab.locator(".bar div").first.evaluate("bar => getComputedStyle(bar).printColorAdjust")
    assert kept == "exact"


def test_small_things():
    assert " ".join(percent(part, 250) for part in (0, 1, 125, 249, 250)) == "0% 1% 50% 99% 100%"
    names = ["ada", "Élodie", "Emil", "Łukasz", "Øystein", "Zoë"]
    assert sorted(set(names), key=alphabetical) == names
    assert shortened("It was too long.", 12) == "It was too [cut short]"


NUMBERS = st.integers(-999, 10**6) | st.floats(-1e9, 1e9)
VALUES = NUMBERS | st.lists(NUMBERS, max_size=7) | st.tuples(NUMBERS, NUMBERS)


@given(st.lists(VALUES, max_size=8), st.sampled_from([describe, repr]))
def test_a_mistake_has_one_name_whatever_the_values(values, show):
    assert stable_name(f"It gave {show(values)}; too few.") == "It gave #; too few."
