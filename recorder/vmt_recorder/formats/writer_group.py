"""Giving each operation to all of a run's file writers, and dropping any writer that fails."""

from collections.abc import Callable

from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.model.capture import Capture

Operation = Capture | Callable[[FileWriter], object]
"""A step to record, or a call to make on each writer, such as an `operator.methodcaller`."""
FailureHandler = Callable[[FileWriter, str], None]
"""Is given a writer that has failed, and a sentence that gives the cause."""


class WriterGroup:
    """The open writers of one run. If one of them fails, the other carries on."""

    def __init__(self, writers: list[FileWriter], on_failure: FailureHandler) -> None:
        self.writers, self._on_failure = writers, on_failure

    def apply(self, operation: Operation) -> None:
        for writer in self.writers:
            try:
                if isinstance(operation, Capture):
                    writer.record_capture(operation)
                else:
                    operation(writer)
            except Exception as error:
                self.drop(writer, str(error))

    def wait(self) -> None:
        """Return once every operation so far has been applied."""

    def drop(self, writer: FileWriter, cause: str) -> None:
        """Report that recording to a file has stopped, and close it."""
        self.writers = [other for other in self.writers if other is not writer]
        self._on_failure(writer, cause)
        writer.abandon()

    def abandon(self) -> None:
        """Close the files that are still open, saving what can be saved and raising nothing."""
        writers, self.writers = self.writers, []
        for writer in writers:
            writer.abandon()
