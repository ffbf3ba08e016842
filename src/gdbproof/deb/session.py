"""The container in which dpkg's tools run, and what a failure of theirs means."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Dsc

from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.deb.kept import FOLDER
from gdbproof.deb.source import SourcePackage, source_failure
from gdbproof.errors import BuildFailed, GdbproofError, NotReady
from gdbproof.support.logs import errors_in_log
from gdbproof.support.machine import Completed, Machine
from gdbproof.workspace import Log


@dataclass(frozen=True)
class BuildSession:
    """A build container, with its log."""

    machine: Machine
    log: Log
    env: Mapping[str, str]

    def run(self, *argv: str, cwd: str = FOLDER) -> Completed:
        return self.machine.run(argv, cwd=cwd, env=self.env, watch=self.log.write)

    def dpkg_source(self, *arguments: str) -> None:
        if not (result := self.run("dpkg-source", *arguments)).ok:
            raise source_failure("dpkg-source refuses the source", result.output, self.log.path)

    def unpack(self, source: SourcePackage, folder: str) -> None:
        self.machine.put(FOLDER, source.files)
        self.dpkg_source("--no-check", "--extract", source.dsc_name, folder)

    def lines(self, script: str, *arguments: str, cwd: str = FOLDER) -> list[str]:
        """The lines of a shell script's standard output. Its errors are ignored."""
        argv = ["sh", "-c", f"{script} 2>/dev/null", "sh", *arguments]
        return self.machine.run(argv, cwd=cwd).output.splitlines()

    def collect(self, pattern: str, destination: Path) -> None:
        """Copy out the one .dsc or .changes file, and all that it lists."""
        (name,) = self.lines(f"ls {pattern}")
        self.machine.get(f"{FOLDER}/{name}", destination / name)
        for entry in Dsc((destination / name).read_bytes())["Checksums-Sha256"]:
            listed = Path(entry["name"]).name
            self.machine.get(f"{FOLDER}/{listed}", destination / listed)


def build_failure(problem: str, log: Path) -> GdbproofError:
    message = f"{problem}:\n{errors_in_log(log)}"
    if lacks_disk_or_memory(log.read_text(encoding="utf-8")):
        hint = "the machine is at fault, not the source: free disk or memory, or pass a lower --jobs"
        return NotReady(message, hint=hint, log=log)
    return BuildFailed(message, hint="the log has the whole build; mend the first error in it", log=log)
