"""Where a GDB came from and what it ran on: an artifact's provenance.json, and that key of report.json.

Each step fills in the fields that it knows. Users store these records, so no field may go or change its type.
"""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace


class SourceRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A tarball or a commit; or else, from `version` on, a Debian source package."""

    digest: str | None = None
    kind: str | None = None
    url: str | None = None
    sha256: str | None = None
    ref: str | None = None
    commit: str | None = None
    version: str | None = None
    dsc_sha256: str | None = None
    path: str | None = None


class PatchRecord(Struct, frozen=True):
    name: str
    sha256: str


class LeftOut(Struct, frozen=True):
    """One of a recipe's patches that a build does without."""

    name: str
    reason: str


class DbgapiRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: str | None = None
    private: bool
    """It was built from source, and the GDB carries its own copy."""
    source: SourceRecord | str
    """That source, or the suite whose package it is."""


class ImageRecord(Struct, frozen=True, omit_defaults=True):
    tag: str
    id: str | None
    date: str | None = None
    """The day on which its packages were up to date."""


class DebRecord(Struct, frozen=True, omit_defaults=True):
    name: str
    version: str
    sha256: str | None = None
    """None for a package from the archive."""


class DebdiffRecord(Struct, frozen=True):
    sha256: str
    package: str
    warning: str | None
    warnings: tuple[str, ...] = ()


Feature = Literal["on", "off", "fails", "unknown"]


class ArchitectureRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A release architecture that a package was not built on."""

    cpu: str
    build_depends: Literal["met", "unmet", "unknown"]
    problem: str | None = None
    """The first relation that cannot be met."""
    feature: Feature
    """`fails` means that the rules require amd-dbgapi, and Build-Depends does not bring it."""


class TestbedRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Literal["container", "host"]
    engine: str | None = None
    image: str | None = None
    image_id: str | None = None
    image_date: str | None = None
    """The day on which its packages were up to date."""
    tools_id: str | None = None
    """The id of the image that the compilers come from."""
    versions: dict[str, str] | None = None
    """Of the compilers, runtimes and libraries."""
    hipcc_flags: tuple[str, ...] | None = None
    """Added to each of hipcc's commands, because clang 17 miscompiles GPU code at -O0 without them."""
    emulator: str | None = None
    """The qemu-user program that GDB ran under, if it is for another CPU than the engine's."""


class CardRecord(Struct, frozen=True, kw_only=True):
    node: int
    arch: str
    firmware: int | None
    pci_device: str | int | None
    render_node: str | None
    precise_memory: bool | None


class SimulatorRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    version: str
    source: str
    """A digest of its source files."""
    seed: int | None = None


class GpuRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The fields of hardware, of the simulator or of a launcher."""

    kernel: str | None = None
    driver: str | None = None
    kfd_version: str | None = None
    gpus: tuple[CardRecord, ...] | None = None
    other_gpus: tuple[CardRecord, ...] | None = None
    """Those that the debugger sees too, although programs are kept off them."""
    simulator: SimulatorRecord | None = None
    architectures: tuple[str, ...] | None = None
    launcher: tuple[str, ...] | None = None

    @property
    def with_seed(self) -> str:
        """What follows the GPU's name if the simulator had a seed."""
        seed = self.simulator and self.simulator.seed
        return "" if seed is None else f" with seed {seed}"


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int | None = None
    """Of the artifact."""
    gdbproof: str | None = None
    """The version that built the artifact."""
    recipe: str | None = None
    gdb_version: str | None = None
    suite: str | None = None
    cpu: str | None = None
    """The one that GDB is for, by dpkg's name."""
    cross_from: str | None = None
    """The CPU that it was built on, if that is another."""
    source: SourceRecord | None = None
    patches: tuple[PatchRecord, ...] | None = None
    patches_left_out: tuple[LeftOut, ...] | None = None
    profile: str | None = None
    compiler: str | None = None
    configure: str | None = None
    dbgapi: DbgapiRecord | None = None
    image: ImageRecord | None = None
    engine: str | None = None
    depends: tuple[str, ...] | None = None
    """The packages that an artifact needs to run."""
    relations: tuple[str, ...] | None = None
    """The same, with version bounds and alternatives."""
    compiler_fallbacks: tuple[str, ...] | None = None
    """The objects of a quick build that g++ compiled, because clang could not."""
    compiler_warnings: tuple[str, ...] | None = None
    """GCC's, in the files that the patches change."""
    packages: dict[str, str] | None = None
    """The version of each package in the build's image."""

    path: str | None = None
    """Of a GDB that was installed already."""
    debs: tuple[DebRecord, ...] | None = None
    package: str | None = None
    """The source package that was built, with its version."""
    build_environment: dict[str, str] | None = None
    debdiff: DebdiffRecord | None = None
    other_architectures: tuple[ArchitectureRecord, ...] | None = None
    """None for a recipe, and in the quick profile."""
    empty_packages: tuple[str, ...] | None = None
    """Those that usually hold a GDB, and in this build do not."""

    testbed: TestbedRecord | None = None
    gpu: GpuRecord | None = None

    def __or__(self, later: "Provenance") -> "Provenance":
        """With the fields that a later step has filled in."""
        return replace(self, **{name: value for name, value in asdict(later).items() if value is not None})
