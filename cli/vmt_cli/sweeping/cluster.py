"""Connecting to a Dask cluster, to use it as a sweep's executor."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from vmt_cli.terminal import BadInputError, print_message
from vmt_recorder.wording import install_advice

_CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Yield an executor for the Dask scheduler at `address`, and disconnect afterwards."""
    if not address.strip():
        raise BadInputError("--scheduler is empty. Give the address that `dask scheduler` prints.")
    try:
        import distributed
    except ImportError:
        raise BadInputError(f"--scheduler needs Dask. {install_advice('cluster')}") from None
    client_class: Any = distributed.Client
    try:
        client = client_class(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise BadInputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from error
    try:
        if not client.nthreads():
            print_message(
                f"{address} has no workers yet. The sweep waits for `dask worker {address}`."
            )
        # Dask would otherwise merge equal calls, and answer a rerun from its cache.
        yield client.get_executor(pure=False)
    finally:
        # Closing a client that has lost its scheduler logs a traceback, on top of our own message.
        log = logging.getLogger("distributed.client")
        log.disabled, was_disabled = True, log.disabled
        client.close()
        log.disabled = was_disabled
