"""Compiling GDB in a build tree, with as little work as the changes allow."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from gdbproof.build import quick
from gdbproof.build.patches import Patch
from gdbproof.build.plan import Plan
from gdbproof.build.tree import BUILD, SOURCE
from gdbproof.cache import digest
from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.errors import BadInput, BuildFailed, GdbproofError, NotReady
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Completed, Machine
from gdbproof.workspace import Log

_PRISTINE, _STATE = "/work/pristine", "/work/state.json"
# make does not know that objects depend on these, nor on a file that is gone.
_INVALIDATES_OBJECTS = re.compile(
    r"^(?!\S+ gdb/(?:testsuite|doc)/)"
    r"(?:del\. |\S+ (?:.*/)?(?:configure[^/]*|config\.[^/]*|Makefile\.in|development\.sh)$)",
    re.MULTILINE,
)
# A warning, with the source that GCC quotes under it.
_WARNING = re.compile(r"^(\S+?)(:[0-9]+:(?:[0-9]+:)? )warning: (.*(?:\n *[0-9]* \|.*)*)", re.MULTILINE)
_MOST_WARNINGS = 50


class _State(msgspec.Struct, frozen=True):
    source: str = ""
    setup: str = ""
    """Set once HAVE_AMD_DBGAPI is confirmed."""


@dataclass(frozen=True)
class Compilation:
    machine: Machine
    plan: Plan
    jobs: int
    log: Log

    def bring_up_to_date(self) -> None:
        """Unpack, patch, configure and make, leaving out the steps whose inputs have not changed."""
        before = self._take_state()
        state = _State(self.plan.source.digest, digest(self.plan.setup))
        if before.source != state.source:
            self._unpack()
        try:
            changes = self._sync(self.plan.patches)
        except BadInput:
            self._save(_State(state.source, before.setup))
            raise
        if before.setup != state.setup or _INVALIDATES_OBJECTS.search(changes):
            self._configure()
        try:
            self.run("compiling GDB", ["make", f"-j{self.jobs}", "all-gdb", "all-gdbserver"], cwd=BUILD)
        except BuildFailed:
            self._save(state)  # A compile error leaves the other objects valid.
            raise
        self._save(state)

    def run(self, doing: str, argv: Sequence[str], cwd: str = "/work") -> None:
        result = self.machine.run(argv, cwd=cwd, watch=self.log.write)
        if not result.ok:
            raise self._failure(doing, result)

    def compiled_by_gcc(self) -> list[str]:
        """The objects that clang could not compile, in this build or in the earlier one that made them."""
        found = self.machine.run(["find", BUILD, "-name", "*.by-gcc", "-printf", "%P\\n"])
        return sorted(line.removesuffix(".by-gcc") for line in found.output.splitlines())

    def warnings_in_patched_files(self) -> list[str]:
        """Each build compiles those files again, and ccache repeats warnings, so the log has them all."""
        patched = {f"{SOURCE}/{name}" for patch in self.plan.patches for name in patch.files}
        found = (
            f"{posixpath.relpath(path, SOURCE)}{position}{text}"
            for path, position, text in _WARNING.findall(self.log.path.read_text(encoding="utf-8"))
            if posixpath.normpath(path) in patched
        )
        return list(dict.fromkeys(found))[:_MOST_WARNINGS]

    def _take_state(self) -> _State:
        text = self.machine.run(["sh", "-c", 'cat "$0" && rm "$0"', _STATE]).output
        try:
            return msgspec.json.decode(text, type=_State)
        except msgspec.DecodeError:
            return _State()

    def _save(self, state: _State) -> None:
        self.machine.put("/work", {"state.json": msgspec.json.encode(state)})

    def _unpack(self) -> None:
        self.log.write("unpacking the source\n")
        self.machine.put("/tmp", {"source.tar": self.plan.source.tarball})
        self._empty(_PRISTINE)
        unpack = ["tar", "-xf", "/tmp/source.tar", "--strip-components=1", "--no-same-owner"]
        self.run("unpacking the source", unpack, cwd=_PRISTINE)

    def _empty(self, folder: str) -> None:
        self.run(f"emptying {folder}", ["sh", "-c", 'rm -rf "$0" && mkdir "$0"', folder])

    def _sync(self, patches: Sequence[Patch]) -> str:
        """Patch the source. Returns rsync's list of the files that changed since the last build."""
        files = {f"{number}.patch": patch.content for number, patch in enumerate(patches, 1)}
        if files:
            self.machine.put("/tmp", files)
        argv = ["sh", "/gdbproof/sync-source.sh", *(f"/tmp/{name}" for name in files)]
        result = self.machine.run(argv, watch=self.log.write)
        if 100 < result.exit_code <= 100 + len(patches) and not lacks_disk_or_memory(result.output):
            raise BadInput(
                f"{patches[result.exit_code - 101].name} does not apply to GDB {self.plan.gdb_version}:\n"
                + "\n".join(result.output.splitlines()[-8:]),
                hint="refresh it against this source, with paths for `patch -p1` such as a/gdb/infrun.c",
            )
        if not result.ok:
            raise self._failure("copying the source", result)
        return self.machine.run(["cat", "/work/changes"]).output

    def _configure(self) -> None:
        self._empty(BUILD)
        self.run("configure", [f"{SOURCE}/configure", *self.plan.configure], cwd=BUILD)
        self.machine.put(BUILD, {name: file.read_bytes() for name, file in quick.RECIPE_MAKEFILES.items()})
        # GDB's own configure runs on one core, so gdbserver and opcodes keep the others busy.
        targets = ["configure-gdb", "all-gdbserver", "all-opcodes", "all-libctf", "all-libdecnumber"]
        self.run("configuring GDB", ["make", f"-j{self.jobs}", *targets], cwd=BUILD)
        if not self.machine.run(["grep", "-q", "^#define HAVE_AMD_DBGAPI 1", f"{BUILD}/gdb/config.h"]).ok:
            raise BuildFailed(
                "configure succeeded but left out AMD GPU support: gdb/config.h lacks HAVE_AMD_DBGAPI",
                hint="keep --with-amd-dbgapi, and amdgcn-amd-amdhsa in --enable-targets; "
                "check the recipe's configure options and the patches",
                log=self.log.path,
            )

    def _failure(self, doing: str, result: Completed) -> GdbproofError:
        message = f"{doing} failed:\n{why_failed(result)}"
        if lacks_disk_or_memory(result.output) or result.exit_code > 128:
            hint = "the machine is at fault, not the source: free disk or memory, or pass a lower --jobs"
            return NotReady(message, hint=hint, log=self.log.path)
        return BuildFailed(
            message, hint=f"`{self.plan.shell_command}` opens the build tree", log=self.log.path
        )
