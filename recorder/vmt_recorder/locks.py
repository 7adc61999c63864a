"""Lock files that the operating system releases when their process ends, however it ends.

`acquire` returns the file's descriptor, or None if another process holds the lock. On a disk that
does not support locks it always succeeds, unless `needs_support` is set. A process must not acquire
or test a lock that it already holds: on POSIX that would succeed, and release it.

The `filelock` library does not fit. Recording must work with only NumPy and msgpack installed, a
released lock must leave no file, and readers must test a lock without taking it or writing.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    # Windows cannot delete or rename an open file, so keeping the file open is the lock.

    def acquire(path: Path, *, needs_support: bool = False) -> int | None:
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
        try:
            return os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR)
        except FileExistsError:
            return None

    def release(path: Path, descriptor: int) -> None:
        os.close(descriptor)
        path.unlink()

    def is_locked(path: Path) -> bool:
        try:
            path.rename(path)
        except OSError as error:
            return isinstance(error, PermissionError)
        return False

else:

    def acquire(path: Path, *, needs_support: bool = False) -> int | None:
        while True:
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o666)
            if _is_lock_refused(descriptor, os.F_TLOCK, if_unsupported=needs_support):
                os.close(descriptor)
                return None
            # The last holder may have deleted the file between our opening and locking it.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return descriptor
            os.close(descriptor)

    def release(path: Path, descriptor: int) -> None:
        try:
            path.unlink()
        finally:
            os.close(descriptor)

    def is_locked(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return _is_lock_refused(file.fileno(), os.F_TEST, if_unsupported=False)
        return False

    def _is_lock_refused(descriptor: int, command: int, *, if_unsupported: bool) -> bool:
        try:
            os.lockf(descriptor, command, 0)
        except OSError as error:
            return if_unsupported or isinstance(error, BlockingIOError | PermissionError)
        return False
