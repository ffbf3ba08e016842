"""The system that a GDB is built for and tested on."""

import os
import re
from dataclasses import dataclass, field

from gdbproof.errors import BadInput, NotReady

_ADD_ON_SUFFIXES = ("-backports-sloppy", "-backports", "-proposed-updates", "-updates")
_GNU_TRIPLETS = {
    "amd64": "x86_64-linux-gnu",
    "arm64": "aarch64-linux-gnu",
    "ppc64el": "powerpc64le-linux-gnu",
}
_KERNEL_NAMES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}


def dpkg_cpu(name: str) -> str:
    """dpkg's name for a CPU that uname or an engine has named."""
    if (cpu := _KERNEL_NAMES.get(name, name)) not in _GNU_TRIPLETS:
        raise NotReady(
            f"Debian has no ROCm for the CPU {name}",
            hint=f"name an engine with --engine whose CPU is one of {', '.join(_GNU_TRIPLETS)}",
        )
    return cpu


def local_cpu() -> str:
    return dpkg_cpu(os.uname().machine)


def check_suite(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,60}", name):
        raise BadInput(f'"{name}" is not the name of a suite', hint="name one such as trixie or sid")


@dataclass(frozen=True)
class Platform:
    suite: str = "trixie"
    distribution: str = "debian"
    cpu: str = field(kw_only=True)
    """By dpkg's name for the architecture."""

    def __post_init__(self) -> None:
        check_suite(self.suite)

    @property
    def base(self) -> "Platform":
        """The complete suite under an add-on such as trixie-backports. A complete suite is its own base."""
        stems = (self.suite.removesuffix(end) for end in _ADD_ON_SUFFIXES if self.suite.endswith(end))
        suite = "sid" if self.suite == "experimental" else next(stems, self.suite)
        return Platform(suite, self.distribution, cpu=self.cpu)

    @property
    def triplet(self) -> str:
        """As in /usr/lib/TRIPLET and configure's --enable-targets."""
        return _GNU_TRIPLETS[self.cpu]

    @property
    def key(self) -> str:
        """For the key of anything cached that was made on this platform."""
        return f"{self.distribution}/{self.suite}/{self.cpu}"
