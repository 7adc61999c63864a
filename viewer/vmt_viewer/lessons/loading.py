"""Loading a lesson between the pictures of a window, which never waits for a recording."""

from vmt_recorder.errors import RecordingError
from vmt_viewer.lessons.lesson import Lesson, LessonFile


class Loading:
    """It ends with a `lesson`, or with a `problem`."""

    def __init__(self, file: LessonFile) -> None:
        self.file, self._job = file, file.load()
        self.lesson: Lesson | None = None
        self.problem: str | None = None

    def advance(self) -> bool:
        """True once it has ended."""
        try:
            next(self._job)
            return False
        except StopIteration as end:
            self.lesson = end.value
        except RecordingError as error:
            self.problem = str(error)
        return True

    def cancel(self) -> None:
        self._job.close()
