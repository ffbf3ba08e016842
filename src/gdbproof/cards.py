"""The AMD GPUs that amd-dbgapi can debug, and what each needs. Most integrated GPUs are not among them.

The architectures are those of amd-dbgapi 0.77.4's architecture.cpp.
The cards' names and ids are from pci.ids.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rocm:
    """A release of ROCm, as Debian has it."""

    version: str
    dbgapi: str
    suite: str
    recipe: str | None = None
    """The recipe that builds its amd-dbgapi on another suite."""


@dataclass(frozen=True)
class Architecture:
    cards: str
    gdb: int
    """The first upstream GDB with a recipe that knows it."""
    rocm: Rocm
    """The first of Debian's releases whose amd-dbgapi, compiler and runtime all have it."""


_ROCM_5 = Rocm("5.7", "0.70.1", "trixie")
_ROCM_6 = Rocm("6.4", "0.77.2", "sid", "rocdbgapi-6.4.3")
_ROCM_7 = Rocm("7.2", "0.77.4", "experimental", "rocdbgapi-7.2.4")

ARCHITECTURES = {
    "gfx900": Architecture("RX Vega, MI25", 15, _ROCM_5),
    "gfx906": Architecture("Radeon VII, MI50", 15, _ROCM_5),
    "gfx908": Architecture("MI100", 15, _ROCM_5),
    "gfx90a": Architecture("MI210, MI250", 15, _ROCM_5),
    "gfx942": Architecture("MI300, MI325", 18, _ROCM_6),
    "gfx950": Architecture("MI350", 18, _ROCM_7),
    "gfx1010": Architecture("RX 5600, RX 5700", 15, _ROCM_5),
    "gfx1011": Architecture("Pro V520", 15, _ROCM_5),
    "gfx1012": Architecture("RX 5500", 15, _ROCM_5),
    "gfx1030": Architecture("RX 6800, RX 6900", 15, _ROCM_5),
    "gfx1031": Architecture("RX 6700", 15, _ROCM_5),
    "gfx1032": Architecture("RX 6600", 15, _ROCM_5),
    "gfx1100": Architecture("RX 7900", 15, _ROCM_5),
    "gfx1101": Architecture("RX 7700, RX 7800", 15, _ROCM_5),
    "gfx1102": Architecture("RX 7600", 15, _ROCM_5),
    "gfx1150": Architecture("Radeon 880M, 890M", 18, _ROCM_7),
    "gfx1151": Architecture("Strix Halo", 18, _ROCM_7),
    "gfx1200": Architecture("RX 9060", 18, _ROCM_6),
    "gfx1201": Architecture("RX 9070", 18, _ROCM_6),
}
# Vega 20, Vega 10, and from Navi 10 on all but Navi 24.
_PCI_DEVICES = (range(0x66A0, 0x66B0), range(0x6860, 0x6880), range(0x7310, 0x7420), range(0x7440, 0x7600))


def is_debuggable_card(pci_device: int) -> bool:
    """For a card whose architecture no driver has named."""
    return any(pci_device in ids for ids in _PCI_DEVICES)


def with_cards(architecture: str) -> str:
    """For example "gfx1100 (RX 7900)"."""
    known = ARCHITECTURES.get(architecture)
    return f"{architecture} ({known.cards})" if known else architecture
