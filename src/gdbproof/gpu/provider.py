"""The interface that hardware, the simulator and a launcher share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from gdbproof.cache import Cache
from gdbproof.provenance import GpuRecord
from gdbproof.results import GpuKind
from gdbproof.support.machine import Machine

NO_PTRACE = "this GDB runs under qemu-user, which has no ptrace"
_REMARKS = {"hardware": "", "simulator": " (simulated, not hardware)"}


class GpuDevice(Struct, frozen=True):
    arch: str
    precise_memory: bool | None = None


class GpuSetup(Struct, frozen=True, kw_only=True):
    """The GPUs of a testbed, and how to run a command on them."""

    kind: GpuKind = "none"
    devices: tuple[GpuDevice, ...] = ()
    """The GPUs that programs see. Kernels are launched on the first."""
    wrapper: tuple[str, ...] = ()
    """Goes before any command that uses the GPUs."""
    reason: str = ""
    """Why there is no GPU."""
    cure: str = ""
    """How to get one."""
    provenance: GpuRecord = GpuRecord()

    def __str__(self) -> str:
        if not self.devices:
            return f"none ({self.reason})"
        names = ", ".join(device.arch for device in self.devices)
        return names + self.provenance.with_seed + _REMARKS.get(self.kind, " (emulated, not hardware)")

    @property
    def has_device_nodes(self) -> bool:
        """It was found, locked and passed through as hardware is."""
        return self.kind in ("hardware", "stand-in")

    @property
    def architectures(self) -> list[str]:
        return list(dict.fromkeys(device.arch for device in self.devices))


@dataclass(frozen=True, kw_only=True)
class GpuProvider(ABC):
    """Gives a testbed its GPUs in two steps: settings for its container, then `set_up` inside it."""

    host_config: Mapping[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)

    @abstractmethod
    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        """Make the GPUs usable in the testbed. Files may be put in `folder`."""


@dataclass(frozen=True, kw_only=True)
class NoGpu(GpuProvider):
    reason: str

    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        return GpuSetup(reason=self.reason)


@dataclass(frozen=True, kw_only=True)
class Launcher(GpuProvider):
    """The user's own emulator, as a command that wraps others."""

    command: tuple[str, ...]
    architectures: tuple[str, ...]

    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        return GpuSetup(
            kind="launcher",
            devices=tuple(map(GpuDevice, self.architectures)),
            wrapper=self.command,
            provenance=GpuRecord(launcher=self.command),
        )
