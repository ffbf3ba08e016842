"""Work that goes on beside the main thread's."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")


@contextmanager
def meanwhile(name: str, work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Do the work during the block, which waits for it at its end. Only an interrupt abandons it."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # Not an executor, whose threads would keep an interrupted process alive.
    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    try:
        yield outcome
    except Exception:
        thread.join()
        raise
    thread.join()


def log_prefix() -> str:
    """Keeps the logs of two threads apart."""
    thread = threading.current_thread()
    return "" if thread is threading.main_thread() else f"{thread.name}-"
