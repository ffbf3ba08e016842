"""A command that runs beside a check's others, as in another terminal: gdbserver, say."""

import re
import threading
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from gdbproof.support.files import MIB
from gdbproof.support.machine import Completed, Machine

OUTPUT_LIMIT = MIB


class _Flood(Exception):
    pass


class BackgroundCommand:
    def __init__(
        self, machine: Machine, argv: Sequence[str], folder: str, env: Mapping[str, str], seconds: float
    ) -> None:
        self.output = ""
        self.stopped: str | None = None
        """Why the command was killed, if it ran into a limit."""
        self.result: Completed | None = None
        """How it ended, once it has."""
        self._machine = machine
        self._tag = f"GDBPROOF_BACKGROUND_{uuid.uuid4().hex}"
        self._ended = False
        self._changed = threading.Condition()
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._command = self._thread.submit(self._run, argv, folder, {**env, self._tag: "1"}, seconds)

    def wait_for(self, pattern: str) -> re.Match[str] | None:
        """The first match in its output, or None if the command ends without one."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or re.search(pattern, self.output))
            return re.search(pattern, self.output)

    @property
    def last_words(self) -> str:
        """How it ended, for a check's reason."""
        last_line = self.output.strip().rpartition("\n")[2]
        return f"it {self.stopped}" if self.stopped else last_line or "it printed nothing"

    def close(self) -> None:
        """Kill the command with its children, and those that it has left behind."""
        while True:  # In a container, the command may not have started yet.
            self._machine.kill_tagged(self._tag)
            if wait([self._command], timeout=1).done:
                break
        self._thread.shutdown()
        self._command.result()

    def _run(self, argv: Sequence[str], folder: str, env: Mapping[str, str], seconds: float) -> None:
        try:
            self.result = self._machine.run(argv, cwd=folder, env=env, timeout=seconds, watch=self._add)
            if self.result.stopped:
                self.stopped = "ran out of time"
        except _Flood:
            self.stopped = f"printed more than {OUTPUT_LIMIT // MIB} MiB"
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _add(self, text: str) -> None:
        with self._changed:
            self.output += text
            self._changed.notify_all()
        if len(self.output) > OUTPUT_LIMIT:
            raise _Flood
