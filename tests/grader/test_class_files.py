"""The files that an instructor gives us: gradebooks, settings and overrides."""

import pytest
from classes import HEADER
from hypothesis import given
from hypothesis import strategies as st

from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.overrides import Override, read_overrides
from nncourse.classroom.platforms import Person
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.results import LessonResult, TaskResult
from nncourse.settings import Settings
from nncourse.tables import Table, format_number, inert, parse_number

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Sums (12),Current Score (2026)
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,(read only)
"Smith, Jo",101,007,jo1,A,4.50,{},90.00
"Smith, Jo",102,008,jo2,A,,{},
"Müller, Zoë",103,009,zoe,"A, B",EX,EX,
"Lee, Kim",104,010,kim,A,3.00,12.00,60.00
"""
MOODLE = """\
\ufeffID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Kommentar\r
Teilnehmer/in7;Jo Smith;jo@example.org;Abgegeben;{};10,00;"Gut;\nweiter so"\r
Teilnehmer/in8;Zoë Müller;zoe@example.org;Keine Abgabe;;10,00;\r
"""
WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum grade
Participant 7,Jo Smith,Submitted for grading - 1 day 2 hours late,,100.00
Participant 8,Kim Lee,Submitted for grading,,100.00
"""
TASKS = [TaskResult(name=name, status="todo", score=0, max_score=2) for name in ("add", "double")]
BLANKS = {"sums": LessonResult(name="sums", score=0, max_score=4, tasks=TASKS)}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"))
    course.checks.mkdir(parents=True)
    for name in ("test_ex01_sums.py", "test_ex02_products.py"):
        (course.checks / name).touch()
    return course


@pytest.fixture(scope="module")
def saved(course):
    def save(text, encoding="utf-8"):
        (course.root / "given").write_bytes(text.encode(encoding))
        return course.root / "given"

    return save


def on(platform, number, name="Jo Smith"):
    return Person(f"s{number}", name, platform, str(number))


def test_canvas_gets_scaled_marks_and_no_other_assignment_is_uploaded(saved):
    book = Gradebook(saved(CANVAS.format("", "")), "sums")
    students = [on("Canvas", number) for number in (101, 102, 103, 999)]
    absent = book.enrol(students)
    marks = {"s101": 2, "s102": None, "s103": 3, "s999": 3, "Lee_Kim_104": None}
    notes = [book.enter(student, mark, 3) for student, mark in marks.items()]
    assert book.table.to_bytes().decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Sums (12)",
        ",,,,,",
        "    Points Possible,,,,,20.00",
        '"Smith, Jo",101,007,jo1,A,13.33',
        '"Smith, Jo",102,008,jo2,A,',
        '"Müller, Zoë",103,009,zoe,"A, B",EX',
        '"Lee, Kim",104,010,kim,A,12.00',
    ]
    assert [student.id for student in absent] == ["Lee_Kim_104"]
    assert "EX was left" in notes[2] and "12.00 was left" in notes[4]
    assert students[0].name == "Smith, Jo" and "by hand" in students[3].flags[0]


def test_replacing_a_mark_is_reported(saved):
    book = Gradebook(saved(CANVAS.format("7.00", "")), "12")
    book.enrol([on("Canvas", 101)])
    assert book.enter("s101", 0, 3) == "The gradebook's 7.00 becomes 0."


def test_a_translated_worksheet_keeps_its_form(saved):
    book = Gradebook(saved(MOODLE.format("")), "Bewertung")
    book.enrol([on("Moodle", 7)])
    book.enter("s7", 3, 4)
    assert book.table.to_bytes().decode() == MOODLE.format("7,5")


def test_a_worksheet_gives_lateness_and_a_team_takes_no_stranger_s_row(saved):
    book = Gradebook(saved(WORKSHEET), None)
    jo, team = on("Moodle", 7), on("Moodle", 8, "Team Red")
    book.enrol([jo, team])
    assert jo.late == "1 day 2 hours late"
    assert team.id not in book.matched and "by hand" in team.flags[0]


def test_a_plain_folder_matches_by_login_but_two_cannot_share_a_row(saved):
    book = Gradebook(saved(CANVAS), "Sums (12)")
    book.enrol([Person(name, name) for name in ("JO2", "kim", "104")])
    assert book.matched["JO2"][1] == "102"
    assert not {"kim", "104"} & set(book.matched)


def test_an_absent_student_does_not_take_the_id_of_a_folder(saved):
    students = [Person(name, name) for name in ("jo1", "jo2", "zoe", "Lee_Kim_104")]
    absent = Gradebook(saved(CANVAS), "Sums").enrol(students)
    assert [student.id for student in absent] == ["Lee_Kim_104_absent"]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", None, "neither a Canvas"),
        (CANVAS, None, r"--column. It has: 'Quiz \(11\)', 'Sums \(12\)'\.$"),
        (CANVAS.replace(",102,", ",101,"), "Sums", "two rows"),
        (CANVAS.replace(",102,", ",1.02E+2,"), "Sums", "whole number"),
        (CANVAS.replace("20.00", "0.00"), "Sums", "marked in points"),
        (CANVAS + '"Cut short', "Sums", "is not CSV"),
        (MOODLE, None, "Bewertung"),
        (WORKSHEET.replace("100.00", "Fail Pass"), None, "marked in points"),
        (WORKSHEET + "Total,,,7,", None, "begins 'Total' is not a participant's"),
        (WORKSHEET, None, "No submission matches"),
    ],
)
def test_a_gradebook_that_cannot_be_filled_says_why(saved, text, column, message):
    with pytest.raises(UsageError, match=message):
        Gradebook(saved(text), column).enrol([on("Canvas", 7)])


@pytest.mark.parametrize("points_row", ["", "Points Possible,,,\n"])
def test_a_column_with_no_maximum_asks_for_one(saved, points_row):
    path = saved(f"Student,ID,Section,Sums (12)\n{points_row}Jo,101,A,\n")
    with pytest.raises(UsageError, match="--maximum"):
        Gradebook(path, None)
    book = Gradebook(path, None, maximum=20)
    book.enrol([on("Canvas", 101)])
    book.enter("s101", 50, 100)
    assert book.table.rows[-1] == ["Jo", "101", "A", "10"]


def test_a_gradebook_that_went_through_pandas_is_put_back_as_canvas_takes_it(saved):
    text = "Week 3, as of Monday\n\n;Sums (12);Section;ID;Student\n"
    text += "0;20.0;;;    Points Possible\n1;;A;101.0;Smith, Jo\n"
    book = Gradebook(saved(text), None)
    book.enrol([on("Canvas", 101)])
    book.enter("s101", 1, 4)
    assert book.table.rows == [
        ["Student", "ID", "Section", "Sums (12)"],
        ["    Points Possible", "", "", "20.0"],
        ["Smith, Jo", "101", "A", "5"],
    ]


def test_a_worksheet_whose_columns_were_moved_is_put_back_in_order(saved):
    lines = [",".join(line.split(",")[::-1]) for line in WORKSHEET.splitlines()]
    assert Gradebook(saved("\n".join(lines)), None).table.to_bytes().decode() == WORKSHEET


@pytest.mark.parametrize("row", ["7,sums,add,1.5E+00,why", "7.0,sums,add,1.50,why\nMarked by Jo"])
def test_what_a_spreadsheet_makes_of_numbers_is_undone(course, saved, row):
    overrides, _ = read_overrides(saved(HEADER + row), course, ["007", "070"], BLANKS)
    assert overrides == {"007": [Override("sums", "add", 1.5, "why")]}


def test_settings_may_be_pasted_from_a_web_page(course, saved):
    assert Settings.read(saved("[lessons]\rsums\xa0=\xa02\r"), course).lessons == {"sums": 2}


def test_a_moodle_draft_gets_a_note(saved):
    worksheet = WORKSHEET.replace("Submitted for grading,", "Draft (not submitted),")
    jo, kim = on("Moodle", 7), on("Moodle", 8, "Kim Lee")
    Gradebook(saved(worksheet), None).enrol([jo, kim])
    assert not jo.notes and "draft" in kim.notes[0]


def test_another_encoding_is_refused_with_the_remedy(saved):
    with pytest.raises(UsageError, match="CSV UTF-8"):
        Gradebook(saved(CANVAS, "cp1252"), "Sums")


def test_settings_name_lessons_as_the_command_line_does(course, saved):
    read = Settings.read(saved('\ufefftitle = "Week 1"\r\n[lessons]\r\nex02 = 2.5\r\n'), course)
    assert (read.title, read.lessons) == ("Week 1", {"products": 2.5})
    assert [lesson.name for lesson in read.select(course, None)] == ["products"]
    with pytest.raises(UsageError, match="sums no weight"):
        read.select(course, ["sums"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[lesson]\nsums = 1", "unknown field `lesson`"),
        ("[lessons]\nsum = 1", "no lesson 'sum'"),
        ("[lessons]\nsums = 0", "> 0"),
        ("[lessons]\nsums = nan", "> 0"),
        ("[lessons]\nsums = 1\nex01 = 2", "twice"),
        ("[lessons]\nsums: 1", "line 2"),
        ("format = 2", "format"),
    ],
)
def test_bad_settings_say_why(course, saved, text, message):
    with pytest.raises(UsageError, match=message):
        Settings.read(saved(text), course)


def test_overrides_as_a_spreadsheet_saves_them(course, saved):
    text = "\ufeffWeek 1\r\nReason;Student;Lesson;Task;Points;\r\n;;;;;\r\n"
    text += "Near enough; ADA ;1;add;1,5;\r\n"
    text += "Another week's;nobody;products;;9;\r\n"
    overrides, [note] = read_overrides(saved(text), course, ["ada"], BLANKS)
    assert overrides == {"ada": [Override("sums", "add", 1.5, "Near enough")]}
    assert "row 5, does not count: it is for products" in note


@pytest.mark.parametrize("typed", ["Scaler", "scaler", "SCALER"])
def test_a_task_may_be_typed_in_any_case(course, saved, typed):
    task = TaskResult(name="Scaler", status="todo", score=0, max_score=2)
    blanks = {"sums": LessonResult(name="sums", score=0, max_score=2, tasks=[task])}
    overrides, _ = read_overrides(saved(f"{HEADER}ada,sums,{typed},1,why"), course, ["ada"], blanks)
    assert overrides["ada"][0].task == "Scaler"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("adda,sums,,1,why", "row 2: No student 'adda' is in this download. Is it ada?"),
        ("ada,,,1,why", "lacks a student or a lesson"),
        ("ada,sums,sub,1,why", "no task 'sub'"),
        ("ada,sums,add,3,why", "from 0 to 2"),
        ("ada,sums,,-1,why", "from 0 to 4"),
        ("ada,sums,,0.0.1,why", "not '0.0.1'"),
        ("ada,sums,,1,", "needs a reason"),
        ("ada,sums,,1,5,why", "more cells"),
        ("ada,sums,,1,why\nada,sums,add,1,why", "row 3: An earlier row"),
    ],
)
def test_a_bad_override_names_its_row(course, saved, rows, message):
    with pytest.raises(UsageError, match=message):
        read_overrides(saved(HEADER + rows), course, ["ada"], BLANKS)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1"])
def test_a_formula_is_made_text(text):
    assert inert(text).replace("'", "") == text
    assert inert(text).split(";")[-1].startswith("'")


@given(st.integers(0, 10**7), st.sampled_from(".,"))
def test_a_written_number_is_read_back(hundredths, decimal_mark):
    text = format_number(hundredths / 100).replace(".", decimal_mark)
    assert parse_number(text) == hundredths / 100


@given(st.lists(st.lists(st.text('a,;"\n é'), min_size=2)), st.sampled_from(",;\t"))
def test_a_table_is_written_back_as_it_was_read(saved, rows, delimiter):
    table = Table([["a", "b"], *rows], delimiter)
    assert Table.read(saved(table.to_bytes().decode())) == table


@given(st.sampled_from([CANVAS, WORKSHEET, HEADER + "ada,sums,,1,why"]), st.data())
def test_a_damaged_file_is_read_or_gets_a_one_line_message(course, saved, text, data):
    cut = data.draw(st.integers(0, len(text)))
    path = saved(text[:cut] + data.draw(st.text(',;"\n1a\0')) + text[cut + 3 :])
    try:
        if "ada" in text:
            assert set(read_overrides(path, course, ["ada"], BLANKS)[0]) <= {"ada"}
        else:
            book = Gradebook(path, "Sums" if text == CANVAS else None)
            assert all(number.isdecimal() for number in book.rows)
    except UsageError as error:
        assert "\n" not in str(error)
