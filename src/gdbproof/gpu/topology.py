"""The nodes of the KFD topology, in which the driver describes each CPU and GPU."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

NODES = "sys/class/kfd/kfd/topology/nodes"
FIRST_RENDER_MINOR = 128

# Bits of a node's "capability", from the kernel's kfd_sysfs.h.
WATCHPOINTS = 0x80
TRAP_DEBUG = 0x8000
PRECISE_MEMORY = 0x40000
DEBUG_FIRMWARE = 0x20000000

# Bits of a link's "flags", from the kernel's kfd_crat.h: enabled, no 32-bit atomics, no 64-bit ones.
_NO_ATOMICS = 0x1 | 0x4 | 0x8

_PROPERTY = re.compile(r"(\w+)\s+([0-9]{1,20})")


@dataclass(frozen=True)
class Gpu:
    """What the topology does not say is None, or empty for the architecture."""

    node: int
    arch: str = ""
    capability: int | None = None
    render_minor: int | None = None
    firmware: int | None = None
    pci_device: int | None = None
    uuid: str | None = None
    pcie_atomics: bool | None = None
    """Whether it can do atomic operations on the CPU's memory, as printf and all -O0 code need."""

    def has(self, bits: int) -> bool | None:
        return None if self.capability is None else self.capability & bits == bits

    @property
    def debuggable(self) -> bool | None:
        return self.has(TRAP_DEBUG | DEBUG_FIRMWARE)

    @property
    def precise_memory(self) -> bool | None:
        return self.has(PRECISE_MEMORY)

    @property
    def before_vega(self) -> bool:
        """The driver refuses to debug a process that has such a GPU (kfd_dbg_trap_enable)."""
        return bool(re.fullmatch(r"gfx[6-8]\w\w", self.arch))

    @property
    def single_debugger(self) -> bool:
        """Only one process at a time can be debugged on it (kfd_dbg_is_per_vmid_supported)."""
        return bool(re.fullmatch(r"gfx90[0-9c]|gfx10\w\w", self.arch))

    @property
    def render_node(self) -> str | None:
        return None if self.render_minor is None else f"/dev/dri/renderD{self.render_minor}"

    def __str__(self) -> str:
        return f"{self.arch or 'the GPU'} at node {self.node}"


def architecture(target_version: int) -> str:
    """90010 is gfx90a: the major number is decimal, and the other two are a hex digit each."""
    return f"gfx{target_version // 10000}{target_version // 100 % 100:x}{target_version % 100:x}"


def parse_node(node: int, properties: str, links: Iterable[str] = ()) -> Gpu | None:
    """The GPU that a node's properties describe, or None for a CPU.

    The driver withholds the text of a GPU that a container was not given, and never that of a CPU.
    """
    values = _values(properties)
    signs = [values[key] for key in ("simd_count", "gfx_target_version", "capability") if key in values]
    if not any(signs) and (signs or values.get("cpu_cores_count")):
        return None
    target, minor, unique = map(values.get, ("gfx_target_version", "drm_render_minor", "unique_id"))
    # The driver sets these flags on all of a GPU's PCIe links alike, and one of those leads to the CPU.
    flags = [link["flags"] for link in map(_values, links) if "flags" in link]
    return Gpu(
        node,
        arch=architecture(target) if target else "",
        capability=values.get("capability"),
        render_minor=minor if minor and minor >= FIRST_RENDER_MINOR else None,
        firmware=values.get("fw_version"),
        pci_device=values.get("device_id"),
        uuid=f"GPU-{unique:016x}" if unique else None,
        pcie_atomics=all(each & _NO_ATOMICS != _NO_ATOMICS for each in flags) if flags else None,
    )


def _values(properties: str) -> dict[str, int]:
    lines = (_PROPERTY.fullmatch(line.strip()) for line in properties.splitlines())
    return {line[1]: int(line[2]) for line in lines if line}
