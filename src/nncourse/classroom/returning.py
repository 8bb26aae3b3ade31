"""Pack the feedback pages under the names that a platform's bulk upload goes by."""

import re
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from nncourse.classroom.naming import Naming

PAGE = "feedback.html"


def name_for_return(platform: str, sent_as: str, is_folder: bool, naming: Naming) -> str:
    """From the name that the download gave the work. Empty if the platform can take no page."""
    if platform == "Canvas" and naming.attachment:
        if naming.id.startswith("anon_"):
            return f"{naming.id}_{naming.attachment}_{PAGE}"
        # Canvas splits at underscores, and takes the first two numbers for the user and the file.
        name = naming.name.replace("_", "")
        name = "student" if re.fullmatch(r"\d*|anon", name) else name
        return f"{name}_{naming.id}_{naming.attachment}_{PAGE}"
    if platform == "Moodle" and naming.id:
        # Before 4.1, Moodle ended a folder's name with an underscore, and requires it back.
        is_old = not is_folder or sent_as.endswith("_")
        return moodle_name(naming.name, naming.id, is_old)
    if platform == "Brightspace" and is_folder:
        return f"{sent_as}/{PAGE}"
    return ""


def moodle_name(name: str, participant: str, is_old: bool = False) -> str:
    """Moodle takes what follows the first underscore for the participant's number."""
    words = " ".join(re.sub(r"[_/\\]", " ", name).split()) or "Participant"
    return f"{words}_{participant}_assignsubmission_file{'_' if is_old else ''}/{PAGE}"


def pack(pages: dict[str, Path], path: Path) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with ZipFile(partial, "w", ZIP_DEFLATED) as archive:
        for name, page in pages.items():
            with archive.open(name, "w") as entry:  # undated, so the same pages give the same zip
                entry.write(page.read_bytes())
    partial.replace(path)
