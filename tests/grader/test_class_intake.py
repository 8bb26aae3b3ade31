"""From a download, as platforms and students make them, to each student's answer."""

import io
import stat
import unicodedata
import zipfile
from contextlib import ExitStack
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import notebook, write

from nncourse.classroom import archives
from nncourse.classroom.archives import Item, Refused, open_download
from nncourse.classroom.intake import take_in
from nncourse.classroom.platforms import find_students
from nncourse.course import Course
from nncourse.errors import UsageError
from nncourse.reading.chooser import Source, choose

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
                offers, notes = take_in(student, course, course.lessons, stack)
                student.notes += notes
                offer = offers.get("sums")
                if offer and offer.doubt:
                    raise Refused(offer.doubt)
                student.drafts = [str(draft.source.path) for draft in offer.drafts] if offer else []
                outcomes[student.id] = student, offer and offer.drafts[0]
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
    assert outcomes["müllerzoë_103"][0].drafts == [f"work_2024_01_x.zip/a/b/{FILE}"]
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
            "exercises/my_tools-2.py": b"new = 1",
            "exercises/my_tools-1.py": b"old = 1",
            f"backups/1/exercises/{FILE}": OTHER,
            "src/nncourse/wire.py": OTHER,
            "exercises/conftest.py": b"raise SystemExit",
            f"exercises/.ipynb_checkpoints/{FILE}": OTHER,
            f"tests/lessons/test_{FILE}": OTHER,
            link(".venv/bin/python"): b"/usr/bin/python3",
            "pyvenv.cfg": b"",
            link("bin/python"): b"/usr/bin/python3",
            link("latest.py"): f"exercises/{FILE}".encode(),
        }
    )
    assert student.drafts == [f"ada.zip/exercises/{FILE}"]
    assert (choice.answer.helpers, student.notes) == ({"my_tools.py": b"new = 1"}, [])


BOOK = notebook(WORK.decode())


@pytest.mark.parametrize(
    ("files", "drafts"),
    [
        ({FILE: OTHER, "ex03_sums (1).py": WORK}, ["ex03_sums (1).py", FILE]),
        ({FILE: OTHER, "ex03_sums.ipynb": BOOK}, [FILE, "ex03_sums.ipynb"]),
        ({FILE: OTHER, "hw1.py": WORK}, [FILE, "hw1.py"]),
        ({FILE: STUB, f"{FILE}.new": WORK}, [f"{FILE}.new"]),
        ({f"exercises/{FILE}": STUB, f"solutions/{FILE}": WORK}, [f"exercises/{FILE}"]),
        ({f"exercises/{FILE}": STUB, f"examples/a/{FILE}": WORK}, [f"exercises/{FILE}"]),
        ({FILE: STUB.replace(b"\n", b"\r\n"), "ex03_sums.ipynb": BOOK}, ["ex03_sums.ipynb"]),
        ({FILE: WORK, f"copy/{FILE}": b"\xef\xbb\xbf" + WORK}, [FILE]),
        ({FILE: b"from mine import add", "mine.py": WORK}, [FILE]),
        ({FILE: WORK, "ex03_sums.pdf": b"%PDF-1.4"}, [FILE]),
    ],
)
def test_each_different_file_that_holds_work_is_a_draft(one_student, files, drafts):
    assert one_student(files)[0].drafts == [f"ada.zip/{name}" for name in drafts]


def test_files_past_the_limit_are_named(one_student):
    student, _ = one_student({f"ex03_sums-{n}.py": WORK + b"#" * n for n in range(1, 6)})
    assert len(student.drafts) == 4
    assert "not ada.zip/ex03_sums-1.py" in student.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("Untitled.ipynb", BOOK, "ipynb"),
        ("ex03_sums.ipynb.json", BOOK, "ipynb"),
        ("homework.txt", BOOK, "ipynb"),
        (FILE, BOOK, "ipynb"),
        ("ex03_sums.ipynb", WORK, "py"),
        ("ex03_sums", WORK, "py"),
        (FILE, b"# Zo\xeb\n" + WORK, "py"),
    ],
    ids=range(7),
)
def test_a_file_is_known_by_its_content(one_student, name, content, kind):
    _, draft = one_student({name: content, "plot.py": b"x = 1"})
    assert (draft.answer.name, draft.written) == (f"ex03_sums.{kind}", 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ex03_sums.ipynb", BOOK.replace("null", "\n<<<<<<< a\n1\n=======\n2\n"), "conflict"),
        ("Untitled.ipynb", BOOK[:-30], "not a notebook"),
        ("Untitled.ipynb", BOOK[:40], "cannot be read"),
        (FILE, WORK.decode().encode("utf-16"), "UTF-8"),
        (FILE, b"{\\rtf1 " + WORK, "not code"),
        ("ex03_sums.html", b"<!DOCTYPE html>", "cannot be read"),
        ("ex03_sums.pdf", b"%PDF-1.4", "cannot be read"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named_even_beside_a_stub(one_student, name, content, cause):
    _, refusal = one_student({name: content, f"exercises/{FILE}": STUB})
    assert cause in str(refusal) and name in str(refusal)


def test_a_file_is_not_graded_for_a_lesson_that_only_shares_its_names(tmp_path):
    hints = {"ex01_one": ["build", "train", "own"], "ex02_two": ["build", "train", "x", "y"]}
    checks = {
        f"tests/lessons/test_{n}.py": f"HINTS = {dict.fromkeys(t, [])}" for n, t in hints.items()
    }
    lessons = Course(write(tmp_path, checks)).lessons
    for names, drafts in [("build train x y", 0), ("build train x y own", 1)]:
        content = "".join(f"def {name}(): pass\n" for name in names.split()).encode()
        source = Source(PurePosixPath("ex02_two.py"), len(content), lambda _, given=content: given)
        assert len(choose([source], lessons[0], lessons).drafts) == drafts


def students_in(names, roster=()):
    items = [Item(name.rstrip("/"), name.endswith("/"), list) for name in names]
    return find_students(items, roster)[0]


@pytest.mark.parametrize(
    "pattern",
    ["{}_2026_10_01.zip", "{}_01_10_2026.zip", "{}_101_7_final.zip", "cs_101_7_{}.zip"],
)
def test_names_that_only_look_like_canvas_stay_apart(pattern):
    names = [pattern.format(name) for name in ("ada", "bob", "cy")]
    assert [student.id + ".zip" for student in students_in(names)] == names


@pytest.mark.parametrize("name", ["शर्माप्रिया", "สมิธ", "mu\u0308ller", "20261234", "smith_2", "a_b"])
@pytest.mark.parametrize("late", ["", "LATE_"])
@pytest.mark.parametrize("file", [FILE, "1_2_final.py"])
@pytest.mark.parametrize("helped_by", ["a classmate", "the gradebook"])
def test_a_canvas_name_may_be_any_word(name, late, file, helped_by):
    names, roster = [f"{name}_{late}4711_900123_{file}"], ["4711"]
    if helped_by == "a classmate":
        names, roster = [*names, f"king_77_900100_{FILE}"], []
    student = students_in(names, roster)[0]
    assert (student.platform_id, student.sent[0][1]) == ("4711", file)
    assert student.id == unicodedata.normalize("NFC", name) + "_4711"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Nov 26, 2025 933 PM", "Nov 26, 2025 1005 PM"),
        ("Nov 26, 2025 1259 AM", "Nov 26, 2025 100 AM"),
        ("Nov 30, 2025 933 PM", "Dec 1, 2025 800 AM"),
        ("27 February 2026 612 PM", "05 March 2026 612 PM"),
    ],
)
def test_brightspace_grades_the_last_attempt(download, earlier, later):
    outcomes, _ = download(
        {
            f"104-170 - Mary-Jo Patel - {earlier}/{FILE}": OTHER,
            f"104-170 - Mary-Jo Patel - {later}/{FILE}": WORK,
            f"105-170 - Mary-Jo Patel - {earlier}/{FILE}": OTHER,
            "index.html": b"",
        }
    )
    assert {key: draft.answer.content for key, (_, draft) in outcomes.items()} == {
        "Mary-Jo_Patel_104": WORK,
        "Mary-Jo_Patel_105": OTHER,
    }


@pytest.mark.parametrize("folder", ["Ada King_7_assignsubmission_file", "Ada_King_7"])
def test_a_download_of_one_student_keeps_their_name(download, folder):
    files = {f"{folder}/submission.zip": zipped({FILE: WORK}), f"{folder}/report.pdf": b"%PDF"}
    assert list(download(files)[0]) == ["Ada_King_7"]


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
    "limit", ["MAX_FILES", "MAX_BYTES", "MAX_SOURCE_BYTES", "MAX_ZIP_INDEX_BYTES"]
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
