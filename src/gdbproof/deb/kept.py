"""The tree that a quick build of a package keeps, so that one more patch costs no configure and few compiles.

It is a volume at /build. The source is always unpacked anew, and reuse-objects.sh brings the build folders
over. The file `setup` says what they were made from. It is absent during a build, and after one that
failed for another reason than a compile error.
"""

import re
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gdbproof.cache import digest
from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.deb.source import SourcePackage
from gdbproof.deb.tree import is_in_patches
from gdbproof.platform import Platform
from gdbproof.support.files import sha256
from gdbproof.support.machine import Completed, Machine

FOLDER = "/build"
SCRIPT = Path(__file__).with_name("reuse-objects.sh")
HOOK = f"--hook-build=sh /gdbproof/{SCRIPT.name}"

_SET_ASIDE = r"""
if [ "$(cat setup)" != "$1" ]; then rm -rf last setup shlibdeps
elif [ ! -d last ]; then mv patched last.patched; mv -- "$2" last; fi
find . -mindepth 1 -maxdepth 1 ! -name last ! -name last.patched ! -name setup ! -name shlibdeps \
    -exec rm -rf {} +
"""
_MISSING_OBJECTS = 'while IFS= read -r object; do [ -e "$1/$object" ] || echo "$object"; done <stale'
_COMPILE_ERROR = re.compile(r"\.(?:c|cc|h):\d+:\d+: (?:fatal )?error: ")


def volume_purpose(source: SourcePackage, platform: Platform) -> str:
    name = f"{source.name}_{source.version.upstream_version}-{platform.suite}-{platform.cpu}"
    return "tree-" + re.sub(r"[^\w.-]", "-", name)


def setup_of(source: SourcePackage, inputs: Mapping[str, str]) -> str:
    """A digest of all that goes into a build, but for debian/patches."""
    parts = {**inputs, "source": ""}
    for name, path in source.tarballs.items():
        if ".debian.tar." not in name:
            parts[name] = sha256(path)
            continue
        with tarfile.open(path) as tar:
            for member in tar:
                if not is_in_patches(member.name):
                    content = file.read() if member.isfile() and (file := tar.extractfile(member)) else b""
                    parts[f"packaging {member.name}"] = f"{member.mode} {member.linkname} {sha256(content)}"
    return digest(parts)


@dataclass(frozen=True)
class KeptTree:
    machine: Machine
    name: str
    """Of the source's folder."""
    setup: str

    def set_aside(self) -> None:
        """Make room for the new source. The last build stays for the hook if it had this setup."""
        self.machine.put("/gdbproof", {SCRIPT.name: SCRIPT})
        self._run(_SET_ASIDE, self.setup, self.name)

    def begin(self) -> None:
        """Until now, a patch that does not apply has cost the last build nothing."""
        self._run("rm -f setup")

    def is_in_doubt(self, build: Completed) -> bool:
        """Whether reuse may have spoiled the build: some rules trip over a folder, or trust a stamp in it."""
        if not self._run("test -e stale").ok:
            return False
        if build.ok:
            return bool(self._run(_MISSING_OBJECTS, self.name).output)
        return not _COMPILE_ERROR.search(build.output)

    def keep(self, build: Completed) -> None:
        """A compile error leaves the other objects valid."""
        if build.ok or (_COMPILE_ERROR.search(build.output) and not lacks_disk_or_memory(build.output)):
            self._run('rm -rf last && echo "$1" >setup', self.setup)

    def _run(self, script: str, *arguments: str) -> Completed:
        return self.machine.run(["sh", "-c", script, "sh", *arguments], cwd=FOLDER)
