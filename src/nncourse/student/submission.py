"""Zip the files to hand in."""

import io
import zipfile
from pathlib import Path

from nncourse.course import Lesson
from nncourse.files import write_atomically
from nncourse.reading.chooser import Draft


def write_zip(chosen: dict[Lesson, Draft], path: Path) -> list[str]:
    """Zip the answers and the modules that they import. Returns the names in the zip."""
    files: dict[str, bytes] = {}
    for lesson, draft in chosen.items():
        own = draft.files()
        if any(files.get(name, content) != content for name, content in own.items()):
            own = {f"{lesson.name}/{name}": content for name, content in own.items()}
        files |= own
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    write_atomically(path, packed.getvalue())
    return list(files)
