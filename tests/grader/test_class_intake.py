"""From a download, as platforms and students make them, to each student's answer."""

import io
import stat
import zipfile
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncourse.classroom import archives
from nncourse.classroom.archives import Item, Refused, open_download
from nncourse.classroom.intake import take_in
from nncourse.classroom.platforms import find_students
from nncourse.course import Course
from nncourse.errors import UsageError

STUB = b"def add(a, b):\n    raise NotImplementedError\n"
WORK = b"def add(a, b):\n    return a + b\n"
OTHER = b"def add(a, b):\n    return b + a\n"
FILE = "ex03_sums.py"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {f"tests/lessons/test_{FILE}": b"HINTS = {'add': []}", f"exercises/{FILE}": STUB}
    return Course(write(tmp_path_factory.mktemp("course"), files))


def read(course, path):
    """Each student by id, with their choice of file or their refusal; and the stray files."""
    outcomes = {}
    with ExitStack() as stack:
        students, strays = find_students(open_download(path, stack))
        for student in students:
            try:
                choices, notes = take_in(student, course, course.lessons)
                student.notes += notes
                outcomes[student.id] = student, choices.get("sums")
            except Refused as refusal:
                outcomes[student.id] = student, refusal
    return outcomes, strays


@pytest.fixture(params=["folder", "zip"])
def download(request, course, tmp_path):
    def make(files):
        if request.param == "folder":
            return read(course, write(tmp_path, files))
        return read(course, write(tmp_path, {"all.zip": zipped(files)}) / "all.zip")

    return make


@pytest.fixture
def one_student(download):
    def send(files):
        outcomes, _ = download({"ada.zip": zipped(files), f"bob/{FILE}": OTHER})
        assert outcomes["bob"][1].answer.content == OTHER
        return outcomes["ada"]

    return send


def test_canvas_names_give_students_and_lateness(download):
    outcomes, strays = download(
        {
            f"smithjo_101_9001_{FILE}": WORK,
            "smithjo_LATE_102_9002_EX03_SUMS-2.py": OTHER,
            "müllerzoë_103_9003_work_2024_01_x.zip": zipped({f"a/b/{FILE}": WORK}),
            f"LATE_anon_12345_9004_{FILE}": WORK,
            "lee_105_text.html": b"<p>sorry</p>",
            "rubric.pdf": b"",
        }
    )
    assert {key: (s.platform_id, s.late) for key, (s, _) in outcomes.items()} == {
        "smithjo_101": ("101", ""),
        "smithjo_102": ("102", "late"),
        "müllerzoë_103": ("103", ""),
        "anon_12345": ("anon_12345", "late"),
        "lee_105": ("105", ""),
    }
    assert outcomes["smithjo_102"][1].answer.content == OTHER
    assert outcomes["müllerzoë_103"][1].sent_as == f"work_2024_01_x.zip/a/b/{FILE}"
    assert outcomes["lee_105"][0].notes == ["No file for sums. It holds text.html."]
    assert strays == ["rubric.pdf"]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_folders_and_flat_files(download, joint):
    outcomes, _ = download(
        {
            f"Jo Smith_7_assignsubmission_file{joint}{FILE}": WORK,
            f"Jo Smith_7_assignsubmission_onlinetext{joint}onlinetext.html": b"hello",
            f"Jo Smith_8_assignsubmission_file{joint}{FILE}": OTHER,
        }
    )
    assert {key: (s.name, c.answer.content) for key, (s, c) in outcomes.items()} == {
        "Jo_Smith_7": ("Jo Smith", WORK),
        "Jo_Smith_8": ("Jo Smith", OTHER),
    }


def test_blackboard_grades_the_last_attempt_under_the_name_on_its_receipt(download):
    outcomes, _ = download(
        {
            f"Week_3_a_king_attempt_2026-10-01-09-00-00_{FILE}": OTHER,
            f"Week_3_a_king_attempt_2026-10-02-09-00-00_{FILE}": WORK,
            "Week_3_a_king_attempt_2026-10-02-09-00-00.txt": b"Name: Ada King (a_king)\r\n",
            f"Week_3_bob_attempt_2026-10-01-09-00-00_{FILE}": OTHER,
        }
    )
    student, choice = outcomes["a_king"]
    assert set(outcomes) == {"a_king", "bob"}
    assert (student.name, choice.answer.content) == ("Ada King", WORK)
    assert "Of 2 attempts" in student.notes[0]


def test_a_zipped_class_folder_is_opened_and_an_empty_folder_is_a_student(course, tmp_path):
    files = {f"class/ada/{FILE}": WORK, "class/bob/": b"", "__MACOSX/class/._ada": b""}
    outcomes, strays = read(course, write(tmp_path, {"all.zip": zipped(files)}) / "all.zip")
    assert (set(outcomes), strays) == ({"ada", "bob"}, [])
    assert outcomes["bob"][0].notes == ["No file for sums. It holds no files."]


@pytest.mark.parametrize(
    "name", ["ex03_sums (1).py", "EX03_SUMS-2.PY", "Copy of ex3 sums.py", f"work/week 3/{FILE}"]
)
def test_a_renamed_or_nested_file_is_found(one_student, name):
    student, choice = one_student({name: WORK, f"__MACOSX/._{FILE}": b"\0"})
    assert (choice.answer.name, choice.answer.content, student.notes) == (FILE, WORK, [])


def test_a_whole_working_folder_gives_the_exercise_and_its_helpers(one_student):
    student, choice = one_student(
        {
            f"exercises/{FILE}": b"import my_tools\n" + WORK,
            "exercises/my_tools-1.py": b"new = 1",
            "exercises/my_tools.py": b"old = 1",
            "exercises/conftest.py": b"raise SystemExit",
            f"exercises/.ipynb_checkpoints/{FILE}": OTHER,
            f"tests/lessons/test_{FILE}": OTHER,
            link(".venv/bin/python"): b"/usr/bin/python3",
            "pyvenv.cfg": b"",
            link("bin/python"): b"/usr/bin/python3",
            link("latest.py"): f"exercises/{FILE}".encode(),
        }
    )
    assert choice.sent_as == f"ada.zip/exercises/{FILE}"
    assert (choice.answer.helpers, student.notes) == ({"my_tools.py": b"new = 1"}, [])


@pytest.mark.parametrize(
    ("files", "chosen", "passed_over"),
    [
        ({FILE: OTHER, "ex03_sums (1).py": WORK}, "ex03_sums (1).py", FILE),
        ({FILE: WORK, "ex03_sums.ipynb": OTHER}, FILE, "ex03_sums.ipynb"),
        ({FILE: WORK, f"old/{FILE}": OTHER}, FILE, f"old/{FILE}"),
        ({f"exercises/{FILE}": STUB, f"solutions/{FILE}": WORK}, f"exercises/{FILE}", "solutions"),
        ({f"exercises/{FILE}": STUB, f"examples/a/{FILE}": WORK}, f"exercises/{FILE}", "examples"),
        ({FILE: STUB.replace(b"\n", b"\r\n"), "ex03_sums.ipynb": WORK}, "ex03_sums.ipynb", None),
        ({FILE: WORK, f"copy/{FILE}": b"\xef\xbb\xbf" + WORK}, FILE, None),
    ],
)
def test_a_choice_between_different_work_is_reported(one_student, files, chosen, passed_over):
    student, choice = one_student(files)
    assert choice.sent_as == f"ada.zip/{chosen}"
    assert [f"not ada.zip/{passed_over}" in note for note in student.notes] == [True] * bool(
        passed_over
    )


def test_a_file_of_another_name_is_known_by_its_tasks(one_student):
    student, choice = one_student({"Untitled.ipynb": WORK, "plot.py": b"x = 1"})
    assert choice.answer.name == "ex03_sums.ipynb"
    assert "defines its tasks" in student.notes[0]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({FILE: WORK, "../out.txt": b""}, "leaves the submission"),
        ({FILE: WORK, "..\\out.txt": b""}, "leaves the submission"),
        ({FILE: WORK, "/out.txt": b""}, "leaves the submission"),
        ({link(FILE): f"../bob/{FILE}".encode()}, "leaves the submission"),
        ({"a/" * 31 + FILE: WORK}, "deeper than the limit of 30"),
        ({"1.zip": zipped({"2.zip": zipped({"3.zip": zipped({FILE: WORK})})})}, "3 nested zips"),
        ({"work.zip": zipped({FILE: WORK})[:-30]}, "cannot be opened"),
        ({"work.zip": zipped({FILE: WORK}, zipfile.ZIP_BZIP2)}, "Deflate"),
        ({f"{n}.zip": zipped({}) for n in range(100)}, "limit of 100 zips"),
        ({"a" * 601: b""}, "limit of 600 characters"),
        ({"work.rar": b"Rar!"}, "only zip archives"),
    ],
)
def test_a_bad_archive_is_refused_and_the_next_student_is_read(one_student, files, reason):
    _, refusal = one_student(files)
    assert isinstance(refusal, Refused) and reason in str(refusal)


@pytest.mark.parametrize(
    "limit", ["MAX_FILES", "MAX_BYTES", "MAX_FILE_BYTES", "MAX_SOURCE_BYTES", "MAX_ZIP_INDEX_BYTES"]
)
def test_each_limit_refuses(one_student, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 100)
    _, refusal = one_student({FILE: WORK * 10} | {f"{n}.txt": b"" for n in range(100)})
    assert isinstance(refusal, Refused)
    assert ("list of files" if "INDEX" in limit else "limit") in str(refusal)


def test_a_link_on_disk_is_not_followed_out_of_the_submission(course, tmp_path):
    write(tmp_path, {f"bob/{FILE}": WORK, "ada/notes.txt": b""})
    (tmp_path / "ada" / FILE).symlink_to(f"../bob/{FILE}")
    assert str(read(course, tmp_path)[0]["ada"][1]) == f"The link {FILE} leaves the submission."


@pytest.mark.parametrize("name", ["nothing.zip", "text.zip"])
def test_an_unreadable_download_is_misuse(course, tmp_path, name):
    with pytest.raises(UsageError, match=name):
        read(course, write(tmp_path, {"text.zip": b"<html>"}) / name)


@given(st.sets(st.text(min_size=1, max_size=80) | st.sampled_from(["Ada", "ada", "..", "é", "é"])))
def test_every_folder_becomes_one_student_with_a_safe_id_of_its_own(names):
    students, _ = find_students([Item(name, True, list) for name in names])
    assert len({student.id.lower() for student in students}) == len(names)
    for student in students:
        assert student.id[0].isalnum() and not set(student.id) & set("/\\\0\x1b ")
        assert len(student.id.encode()) < 220


@given(st.data())
def test_a_damaged_zip_is_refused_or_read_but_never_misread(course, data):
    content = bytearray(zipped({FILE: WORK, "notes.txt": b"notes"}))
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    folder = write(course.root / "damaged", {"ada.zip": bytes(content)})
    _, outcome = read(course, folder)[0]["ada"]
    assert outcome is None or isinstance(outcome, Refused) or outcome.answer.content == WORK
