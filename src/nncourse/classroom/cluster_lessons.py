"""Give each Dask worker a copy of the lessons for one run, even a worker that joins late."""

import tempfile
import uuid
from pathlib import Path

from distributed import Worker, WorkerPlugin

from nncourse.classroom.jobs import Graders
from nncourse.course import Course, Lesson
from nncourse.files import write_atomically
from nncourse.handout.material import tree


class Lessons(WorkerPlugin):
    def __init__(self, course: Course, lessons: list[Lesson]) -> None:
        self.name = f"nncourse-{uuid.uuid4()}"
        self.files = tree(course.data, "data/") | tree(course.checks, "tests/lessons/")
        self.files |= tree(course.hidden_checks, "tests/hidden/")
        self.files |= {f"src/stubs/{each.filename}": each.issued.encode() for each in lessons}

    def setup(self, worker: Worker) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="nncourse-")
        for name, content in self.files.items():
            write_atomically(Path(self._folder.name, name), content)
        self.graders = Graders(Course(Path(self._folder.name)))

    def teardown(self, worker: Worker) -> None:
        self.graders.interrupt()
        self.graders.close()
        self._folder.cleanup()
