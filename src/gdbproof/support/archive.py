"""Where Debian's packages come from."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gdbproof.errors import BadInput

_SOURCE_LINE = re.compile(r"deb(?:-src)? (?:\[(?P<options>[^]]*)\] )?https?://\S+(?: [^\s#]+)+")
# apt has others, such as trusted and allow-insecure, that turn the check of signatures off.
_SOURCE_OPTIONS = ("arch", "by-hash", "lang", "pdiffs", "target")


@dataclass(frozen=True)
class Archive:
    mirror: str | None = None
    extra_repositories: tuple[str, ...] = ()
    extra_repository_keys: tuple[Path, ...] = ()
    extra_packages: tuple[Path, ...] = ()
    allow_expired: bool = False

    def __post_init__(self) -> None:
        if self.mirror and not re.fullmatch(r"https?://[!-~]+", self.mirror):
            raise BadInput(
                f"the mirror {self.mirror!r} is not an http:// or https:// address",
                hint="name one such as http://mirror.example.org/debian",
            )
        for line in self.source_lines():
            _check_source_line(line)

    def source_lines(self) -> list[str]:
        """The extra repositories, each as one line of sources.list."""
        return [" ".join(line.partition("#")[0].split()) for line in self.extra_repositories]

    def known_mirror(self) -> str | None:
        """The mirror named by the user or by apt; with neither, mmdebstrap's default applies."""
        return self.mirror or _apt_mirror()


def _check_source_line(line: str) -> None:
    parts = _SOURCE_LINE.fullmatch(line)
    if not parts or not line.isprintable():
        raise BadInput(
            f"{line!r} is not an apt source line with an http:// or https:// address",
            hint="write: deb http://example.org/debian trixie main; for local files, use --extra-package",
        )
    for option in (parts["options"] or "").split():
        if option.partition("=")[0].rstrip("+-") not in _SOURCE_OPTIONS:
            raise BadInput(
                f"the option {option} of an extra repository is refused: signatures are always checked",
                hint="give the key with --extra-repository-key; --allow-expired accepts an old archive; "
                f"a line may have the options {', '.join(_SOURCE_OPTIONS)}",
            )


@cache
def _apt_mirror() -> str | None:
    if not shutil.which("apt-get"):
        return None
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    addresses = subprocess.run(query, capture_output=True, text=True).stdout.split()
    # A base image has no certificates yet, so only plain HTTP is sure to work; signatures protect it.
    return next((address.rstrip("/") for address in addresses if address.startswith("http://")), None)
