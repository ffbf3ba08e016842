"""Where Debian's packages come from."""

import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Archive:
    mirror: str | None = None
    extra_repositories: tuple[str, ...] = ()
    extra_repository_keys: tuple[Path, ...] = ()
    extra_packages: tuple[Path, ...] = ()
    allow_expired: bool = False

    def known_mirror(self) -> str | None:
        """The mirror named by the user or by apt; with neither, mmdebstrap's default applies."""
        return self.mirror or _apt_mirror()


@cache
def _apt_mirror() -> str | None:
    if not shutil.which("apt-get"):
        return None
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    addresses = subprocess.run(query, capture_output=True, text=True).stdout.split()
    # A base image has no certificates yet, so only plain HTTP is sure to work; signatures protect it.
    return next((address.rstrip("/") for address in addresses if address.startswith("http://")), None)
