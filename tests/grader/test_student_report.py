"""The report, in a real browser."""

import json
import shutil

import pytest
from matplotlib.figure import Figure
from students import FIRST, SECOND, SOLVED, student

from nncourse.results import LessonResult, TaskResult
from nncourse.student.report import page


def test_the_report_shows_progress_failures_and_pictures_by_itself(browser, nncourse, tmp_path):
    course = student(tmp_path, [FIRST, SECOND])
    markup = "<img src=x onerror=alert(1)>"
    failing = f"def sigmoid_unit(*_):\n    raise ValueError({markup!r})\n"
    (course.exercises / FIRST.filename).write_text(SOLVED + failing)
    (course.root / "plots").mkdir()
    for name in ("ex01_mine", "ex011_another_lesson"):
        Figure((2, 1), dpi=50).savefig(course.root / f"plots/{name}.png")
    assert nncourse("report", "--out", tmp_path / "alone.html", cwd=course.root).returncode == 0
    shutil.rmtree(course.root)

    tab, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "alone.html").as_uri())
    assert "sigmoid_unit" in tab.inner_text("#next")
    assert markup in tab.inner_text("#perceptron")
    assert "Read the docstring" not in tab.inner_text("#perceptron")
    assert tab.inner_text(".overview").count("not started") == 1
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [100]
    assert tab.evaluate("document.documentElement.scrollWidth") == 375
    assert [url for url in requests if not url.startswith("data:")] == [tab.url]


@pytest.mark.parametrize(("least", "is_logarithmic"), [(0, False), (0.01, True)])
def test_a_curve_is_drawn_against_its_band(browser, tmp_path, least, is_logarithmic):
    course = student(tmp_path)
    [lesson] = course.lessons
    lesson.bands.parent.mkdir()
    band = {"low": [4, 2, 1, least], "high": [6, 4, 3, 2]}
    lesson.bands.write_text(json.dumps({"loss": band}))
    task = TaskResult(name="train", status="passed", score=1, max_score=1)
    curves = {"loss": [5, 3, 8], "no band": [1, 1], "one point": [1]}
    result = LessonResult(name=lesson.name, score=1, max_score=1, tasks=[task], curves=curves)

    tab = browser.new_page()
    tab.set_content(page(course, {lesson: result}).decode())
    assert (tab.locator("svg").count(), tab.locator(".band").count()) == (2, 1)
    inside = """() => {
        const band = document.querySelector(".band"), line = document.querySelector("polyline");
        return [...line.points].map(point => band.isPointInFill(point));
    }"""
    assert tab.evaluate(inside) == [True, True, False]
    assert ("log scale" in tab.inner_text("main")) == is_logarithmic
