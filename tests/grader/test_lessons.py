"""Every lesson's solution passes, its stub does not, and its variants are judged truly."""

import pytest

from nncourse.authoring.variants import variants
from nncourse.course import Course
from nncourse.handout.stubs import stub
from nncourse.judge.grade import grade_lesson
from nncourse.judge.options import Options
from nncourse.reading.answer import Answer

COURSE = Course.installed()
each_lesson = pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.name)
NO_STOCK_FIT = (
    b"\nimport keras\nkeras.callbacks.CallbackList.on_train_batch_begin = lambda *_: 1 / 0\n"
)
CHEAP_VARIANTS = [
    variant
    for lesson in COURSE.lessons
    for variant in variants(COURSE, lesson)
    if not variant.training
]


@each_lesson
def test_the_solution_earns_full_marks_and_never_needs_stock_fit(lesson, launcher):
    source = (COURSE.solutions / lesson.filename).read_bytes()
    source += NO_STOCK_FIT if lesson.uses_keras else b""
    result = grade_lesson(lesson, Answer(lesson.filename, source), launcher)
    assert result.next_task is None
    assert [task.name for task in result.tasks] == lesson.tasks
    assert not any(task.is_open for task in result.tasks)
    assert all((task.score > 0) != bool(task.kind) for task in result.tasks)
    assert result.notes == []


@each_lesson
def test_the_stub_earns_nothing_and_says_what_to_do(lesson, launcher):
    result = grade_lesson(lesson, Answer(lesson.filename, stub(COURSE, lesson)), launcher)
    assert (result.score, result.notes) == (0, [])
    assert {task.status for task in result.tasks} == {"todo"}
    assert lesson.tasks[0] in result.next_task.message


@each_lesson
def test_every_task_has_hints_and_both_kinds_of_variant(lesson):
    assert all(len(hints) in (2, 3) for hints in lesson.hints.values())
    found = variants(COURSE, lesson)
    assert {variant.task for variant in found if variant.cause} == set(lesson.tasks)
    assert {variant.task for variant in found if variant.cause is None} == set(lesson.tasks)


@pytest.mark.parametrize("variant", CHEAP_VARIANTS, ids=str)
def test_the_variant_is_judged_truly(variant, launcher):
    options = Options(only={variant.task}, train=set())
    result = grade_lesson(variant.lesson, variant.answer, launcher, 0, options)
    assert [task.name for task in result.tasks] == [variant.task]
    assert variant.objection(result) == ""
