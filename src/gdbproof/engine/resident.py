"""Commands and files by way of shells that stay in the container.

For each command or copy, an engine starts several processes of its own, and a verdict needs hundreds. The
shells need Debian's essential packages, so a user's image gets a plain Container.
"""

import io
import os
import shlex
import uuid
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import IO

import docker

from gdbproof.engine.container import STDOUT, Container, RunningCommand
from gdbproof.errors import NotReady
from gdbproof.support.files import MIB

# A request is a line with the length of a script, the script, and any input. The reply is the script's
# output, a NUL, the marker $1 and the exit code. A process that is left with this output could write into a
# later reply, so the reply then ends in "last".
_SERVE = r"""
while read -r length; do
    eval "$(head --bytes="$length")"
    code=$? last=
    for file in /proc/[0-9]*/fd/*; do
        case $file in /proc/$$/*) ;; *) [ ! "$file" -ef /proc/$$/fd/1 ] || last=last ;; esac
    done
    printf '\0%s %s %s\n' "$1" $code $last
done
"""
_IN_FOLDER = 'exec 2>&1; cd -P -- "$0" && unset OLDPWD && exec "$@"'
# All the input is read even if tar fails, and tar's errors wait until then, as nobody reads them before.
_UNPACK = """
errors=$(head --bytes={size} | {{
    tar --extract --directory=/ --warning=no-timestamp 2>&1; code=$?; cat >/dev/null; exit $code
}}) || ! printf %s "$errors"
"""


class ResidentContainer(Container):
    def __init__(self, api: docker.APIClient, url: str, container_id: str) -> None:
        super().__init__(api, url, container_id)
        self._idle: list[RunningCommand] = []
        self._marker = uuid.uuid4().hex

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _stream(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str]
    ) -> Generator[bytes, None, int]:
        # As under the engine, the command leads a session of its own.
        settings = (f"{name}={value}" for name, value in env.items())
        command = ["setsid", "env", "--", *settings, "/bin/sh", "-c", _IN_FOLDER, cwd or ".", *argv]
        return self._request(f"{shlex.join(command)} </dev/null")

    def _send_archive(self, archive: IO[bytes]) -> None:
        errors = io.BytesIO()
        if _copy(self._request(_UNPACK.format(size=os.fstat(archive.fileno()).st_size), archive), errors):
            raise NotReady(
                f"cannot copy files into the container: {errors.getvalue()[:300].decode(errors='replace')}",
                hint="run `gdbproof doctor` to check the engine's disk",
            )

    def _fetch_archive(self, path: str, archive: IO[bytes]) -> None:
        command = ["tar", "--create", "--no-recursion", "--no-unquote", "--", path]
        if _copy(self._request(shlex.join(command)), archive):
            raise NotReady(f"cannot read {path} in the container", hint="see the log of the last step")

    def _request(self, script: str, content: IO[bytes] | None = None) -> Generator[bytes, None, int]:
        """Yield the script's output, then return its exit code."""
        with ExitStack() as stack:
            shell = stack.enter_context(closing(self._take_shell()))
            text = os.fsencode(script)
            shell.send(b"%d\n%s" % (len(text), text))
            while content and (piece := content.read(MIB)):
                shell.send(piece)
            code, *last = yield from self._reply(shell)
            if not last:
                stack.pop_all()
                self._idle.append(shell)
            return int(code)

    def _take_shell(self) -> RunningCommand:
        with suppress(IndexError):  # Another thread may take the last one.
            return self._idle.pop()
        return self.start(["sh", "-c", _SERVE, "sh", self._marker], stdin=True)

    def _reply(self, shell: RunningCommand) -> Generator[bytes, None, list[bytes]]:
        """Yield the output up to the marker, then return the words after it."""
        marker, held = f"\0{self._marker}".encode(), b""
        while frame := shell.receive():
            if frame[0] != STDOUT:  # The shell's own remarks, such as "Killed".
                continue
            output, found, rest = (held + frame[1]).partition(marker)
            held = found + rest
            start = output.rfind(b"\0", -len(marker))
            if not found and start >= 0 and marker.startswith(output[start:]):
                output, held = output[:start], output[start:]
            if output:
                yield output
            if b"\n" in rest:
                return rest.partition(b"\n")[0].split()
        raise NotReady(
            f"the container engine at {self.url} lost a command's shell, with exit code {shell.exit_code()}",
            hint="look in dmesg for a lack of memory, and in the engine's log; then run again",
        )


def _copy(output: Generator[bytes, None, int], file: IO[bytes]) -> int:
    """Write all of a request's output to the file, and return its exit code."""
    with closing(output):
        try:
            while True:
                file.write(next(output))
        except StopIteration as end:
            return int(end.value)
