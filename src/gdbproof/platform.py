"""The system that a GDB is built for and tested on."""

import os
import re
from dataclasses import dataclass, field, replace

from gdbproof.errors import BadInput, NotReady

_ADD_ON_SUFFIXES = ("-backports-sloppy", "-backports", "-proposed-updates", "-updates")
_GNU_TRIPLETS = {
    "amd64": "x86_64-linux-gnu",
    "arm64": "aarch64-linux-gnu",
    "armel": "arm-linux-gnueabi",
    "armhf": "arm-linux-gnueabihf",
    "i386": "i686-linux-gnu",
    "loong64": "loongarch64-linux-gnu",
    "ppc64el": "powerpc64le-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "s390x": "s390x-linux-gnu",
}
CPUS = tuple(_GNU_TRIPLETS)
"""Debian's release architectures."""
ROCM_CPUS = {"amd64": "x86_64", "arm64": "aarch64", "ppc64el": "ppc64le"}
"""Those that have ROCm, each with the name that Linux and QEMU give it."""


def dpkg_cpu(name: str) -> str:
    """dpkg's name for a CPU that uname or an engine has named."""
    for cpu, kernel_name in ROCM_CPUS.items():
        if name in (cpu, kernel_name):
            return cpu
    raise NotReady(
        f"Debian has no ROCm for the CPU {name}",
        hint=f"name an engine with --engine whose CPU is one of {', '.join(ROCM_CPUS)}",
    )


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
    """The one that GDB runs on, by dpkg's name for the architecture."""
    cross_from: str | None = field(default=None, kw_only=True)
    """The engine's CPU, if that is another: GDB is then cross-built, and runs under qemu-user."""

    def __post_init__(self) -> None:
        check_suite(self.suite)

    @property
    def base(self) -> "Platform":
        """The complete suite under an add-on such as trixie-backports. A complete suite is its own base."""
        stems = (self.suite.removesuffix(end) for end in _ADD_ON_SUFFIXES if self.suite.endswith(end))
        suite = "sid" if self.suite == "experimental" else next(stems, self.suite)
        return replace(self, suite=suite)

    @property
    def native(self) -> "Platform":
        """The same suite on the engine's own CPU."""
        return replace(self, cpu=self.cross_from or self.cpu, cross_from=None)

    @property
    def has_rocm(self) -> bool:
        return self.cpu in ROCM_CPUS

    def require_rocm(self) -> None:
        if not self.has_rocm:
            raise BadInput(
                f"Debian has no ROCm for {self.cpu}, so no GDB there can debug an AMD GPU",
                hint=f"give --arch one of {', '.join(ROCM_CPUS)}; only `package TREE` takes the others",
            )

    @property
    def triplet(self) -> str:
        """As in /usr/lib/TRIPLET and configure's --enable-targets."""
        return _GNU_TRIPLETS[self.cpu]

    def tool(self, name: str) -> str:
        """The command that stands for a tool such as gcc: aarch64-linux-gnu-gcc in a cross build."""
        return f"{self.triplet}-{name}" if self.cross_from else name

    @property
    def key(self) -> str:
        """For the key of anything cached that was made on this platform."""
        return "/".join(filter(None, [self.distribution, self.suite, self.cpu, self.cross_from]))
