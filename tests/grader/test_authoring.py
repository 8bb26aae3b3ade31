"""docs/adding-lessons.md, followed as it is written."""

import json
import re
import shutil

import pytest
from toy import write

from nncourse.authoring.record import outdated, page, upper_bound


def test_the_guide_gives_a_working_lesson(nncourse, course, tmp_path):
    guide = (course.root / "docs/adding-lessons.md").read_text()
    files = re.findall(r"\n\n`([\w/]+\.py)`.*?```python\n(.*?)```", guide, re.DOTALL)
    assert len(files) == 3
    for name, text in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    shutil.copytree(course.data, tmp_path / "data")
    write(tmp_path, {"docs/calibration.md": "# Figures\n\n| Old |\n"})

    assert "ex20_scaling.py: written" in nncourse("stubs", cwd=tmp_path).stdout
    stub, solution = (
        json.loads(nncourse("check", "scaling", "--json", *more, cwd=tmp_path).stdout)
        for more in ([], ["--exercises", "solutions"])
    )
    assert (stub["score"], solution["score"], solution["max_score"]) == (0, 2, 2)
    calibration = nncourse("calibrate", "--seeds", 3, "--jobs", 1, cwd=tmp_path)
    assert calibration.returncode == 0, calibration.stdout
    assert "| scaling | 1 | 1 | 0 | 4 | 0 | 0 |" in calibration.stdout
    written = (tmp_path / "docs/calibration.md").read_text()
    assert written == f"# Figures\n\n{calibration.stdout}"

    checks = tmp_path / "tests/lessons/test_ex20_scaling.py"
    checks.write_text(
        checks.read_text()
        .replace("expect.close(", "dict(pair=(")
        .replace(", mistakes=mistakes)", "))")
    )
    blind = nncourse("calibrate", "--seeds", 1, "--jobs", 1, cwd=tmp_path)
    assert blind.returncode == 1
    assert "one_mean: expected a failure" in blind.stdout and "survived" in blind.stdout

    variants = tmp_path / "solutions/variants/ex20_scaling.py"
    variants.write_text(re.sub(r'(@wrong\("\w+"), .*\)', r"\1)", variants.read_text()))
    assert "but not with the cause" in nncourse("calibrate", "--jobs", 1, cwd=tmp_path).stderr


@pytest.mark.parametrize("failures, runs, bound", [(0, 60, 0.0487), (1, 100, 0.0466), (0, 1, 0.95)])
def test_the_bound_on_a_failure_rate_matches_the_binomial_tables(failures, runs, bound):
    assert upper_bound(failures, runs) == pytest.approx(bound, abs=1e-4)


def test_the_manual_shows_the_records_and_those_are_of_the_present_lessons(course):
    text = (course.root / "docs/calibration.md").read_text()
    assert page(course, text) == text
    assert [outdated(course, lesson) for lesson in course.lessons] == [""] * len(course.lessons)
