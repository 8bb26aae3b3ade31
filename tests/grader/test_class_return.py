"""return.zip and Moodle's comments, read back by each platform's own rule for names."""

import csv
from zipfile import ZipFile

import pytest
from classes import SUMS, grade, make_course, sums
from toy import write

from nncourse.classroom.gradebook import Gradebook
from nncourse.classroom.platforms import Person

WORKSHEET = """\
Identifier,Full name,Email,Grade,Maximum grade,Last modified (grade),Feedback comments
Participant 7,Ada King,ada,,20,-,
Participant 8,Bo_b 2,bob,,20,-,See me.
Participant 9,Cy Away,cy,,20,-,
"""


def returned(root, download, **options):
    """Whose page each name in the zip holds, and the run's notes."""
    write(make_course(root) / "class", download)
    report = grade(root, **options)
    pages = {path.read_bytes(): path.stem for path in root.glob("out/feedback/*")}
    with ZipFile(root / "out/return.zip") as archive:
        return {name: pages[archive.read(name)] for name in archive.namelist()}, report.notes


def as_canvas_reads(name):
    parts = [part for part in name.split("_") if part != "LATE"]
    assert not parts[-1].startswith("link") and parts[-1].endswith(".html")
    return tuple(parts[1:3] if parts[0] == "anon" else [p for p in parts if p.isdecimal()][:2])


def test_canvas_finds_the_user_and_one_of_their_files_whatever_their_name(tmp_path):
    download = {
        f"kingada_LATE_101_9001_{SUMS}": sums(),
        "kingada_LATE_101_9002_notes.txt": "",
        f"team_2_102_9003_{SUMS}": sums("return 0"),
        f"4711_103_9004_{SUMS}": sums(),
        f"linkसिंह_104_9005_{SUMS}": sums(),
        f"anon_aB3xy_9006_{SUMS}": sums(),
        "typed_105_text.html": "<p>",
    }
    pages, [note] = returned(tmp_path, download)
    assert {as_canvas_reads(name): student for name, student in pages.items()} == {
        ("101", "9001"): "kingada_101",
        ("102", "9003"): "team_2_102",
        ("103", "9004"): "4711_103",
        ("104", "9005"): "linkसिंह_104",
        ("aB3xy", "9006"): "anon_aB3xy",
    }
    assert "no page for typed_105" in note
    first_lines = (tmp_path / "out/feedback/4711_103.html").read_text().splitlines()[:2]
    assert "Rename this file feedback.html" in first_lines[1]


@pytest.mark.parametrize(("ending", "back"), [("/", "/"), ("_/", "_/"), ("_", "_/")])
def test_moodle_gets_a_folder_and_a_comment_for_each_participant(tmp_path, ending, back):
    download = {f"Ada King_7_assignsubmission_file{ending}{SUMS}": sums()}
    download[f"Bo b 2_8_assignsubmission_file{ending}{SUMS}"] = sums("return 0")
    book = write(tmp_path, {"book.csv": WORKSHEET}) / "book.csv"
    assert returned(tmp_path, download, gradebook=book)[0] == {
        f"Ada King_7_assignsubmission_file{back}feedback.html": "Ada_King_7",
        f"Bo b 2_8_assignsubmission_file{back}feedback.html": "Bo_b_2_8",
        "Cy Away_9_assignsubmission_file/feedback.html": "Cy_Away_9",
    }
    upload = (tmp_path / "out/upload.csv").read_text()
    assert [row[-1] for row in csv.reader(upload.splitlines())][1:] == [
        "Autograder: 4 out of 4. See your feedback page.",
        "See me. Autograder: 1 out of 4. Points were lost on double. See your feedback page.",
        "Autograder: No submission was found. See your feedback page.",
    ]
    book.write_text(upload)
    grade(tmp_path, gradebook=book)
    assert (tmp_path / "out/upload.csv").read_text() == upload


def test_moodles_comment_names_a_lesson_with_no_file(tmp_path):
    download = {f"Ada King_7_assignsubmission_file/{SUMS}": sums("return 0")}
    book = write(tmp_path, {"book.csv": WORKSHEET}) / "book.csv"
    returned(tmp_path, download, gradebook=book, lessons=["sums", "signs"])
    said = (tmp_path / "out/upload.csv").read_text()
    assert "No work was found for signs. Points were lost on double." in said


def test_a_teams_page_goes_to_the_team_and_nobody_is_told_that_they_sent_nothing(tmp_path):
    download = {f"{who}_assignsubmission_file/{SUMS}": sums() for who in ("Ada King_7", "Red_9")}
    book = write(tmp_path, {"book.csv": WORKSHEET}) / "book.csv"
    pages = returned(tmp_path, download, gradebook=book)[0]
    assert sorted(pages.values()) == ["Ada_King_7", "Red_9"]
    assert "No submission" not in (tmp_path / "out/upload.csv").read_text()


def test_plain_folders_are_returned_by_name_or_through_a_worksheet(tmp_path):
    download = {f"{name}/{SUMS}": sums() for name in ("ada", "bob")}
    assert returned(tmp_path, download)[0] == {"ada.html": "ada", "bob.html": "bob"}
    book = write(tmp_path, {"book.csv": WORKSHEET}) / "book.csv"
    pages = returned(tmp_path, {}, gradebook=book)[0]
    assert pages["Bo b 2_8_assignsubmission_file/feedback.html"] == "bob"


@pytest.mark.parametrize(
    ("last", "held", "written"),
    [("Feedback als Kommentar", "", "Autograder: Gut."), ("Zuletzt geändert", "-", "-")],
)
def test_a_translated_worksheet_gets_comments_only_if_it_has_their_column(
    tmp_path, last, held, written
):
    text = f"ID;Name;Status;Bewertung;Bestwertung;{last}\nTeilnehmer/in7;Jo;;;10,00;{held}\n"
    book = Gradebook(write(tmp_path, {"book.csv": text}) / "book.csv", "Bewertung")
    book.enrol([Person("jo", "Jo", "Moodle", "7")])
    book.comment("jo", "Gut.")
    assert book.table.rows[1][-1].startswith(written)
