"""The variables that hide GPUs from a program, read as the ROCm runtime reads them."""

import re
from collections.abc import Mapping, Sequence

from gdbproof.gpu.topology import Gpu

ROCR_VISIBLE = "ROCR_VISIBLE_DEVICES"
# HIP filters what the runtime shows it once more, by the first of these that has a value.
HIP_VISIBLE = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
OPENCL_VISIBLE = "GPU_DEVICE_ORDINAL"
HIDING = (ROCR_VISIBLE, *HIP_VISIBLE, OPENCL_VISIBLE)
GFX_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


def visible(gpus: Sequence[Gpu], environment: Mapping[str, str]) -> list[Gpu]:
    """The GPUs that a HIP program sees, in the order in which it sees them."""
    seen = _listed(gpus, environment[ROCR_VISIBLE]) if ROCR_VISIBLE in environment else list(gpus)
    listing = next(filter(None, map(environment.get, HIP_VISIBLE)), None)
    return _listed(seen, listing) if listing else seen


def hiding_settings(environment: Mapping[str, str]) -> str:
    return " ".join(f"{name}={environment[name]}" for name in HIDING if name in environment)


def disguises(environment: Mapping[str, str]) -> dict[str, str]:
    """The overrides of an architecture; one can also be set for a single node, as NAME_NODE."""
    return {name: value for name, value in environment.items() if name.startswith(GFX_OVERRIDE) and value}


def show_only(indexes: Sequence[int], environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that leave a program these GPUs, whatever `environment` would have hidden."""
    renumbered = ",".join(map(str, range(len(indexes))))
    inherited = {name: renumbered for name in HIDING if name in environment}
    return inherited | {ROCR_VISIBLE: ",".join(map(str, indexes))}


def _listed(gpus: Sequence[Gpu], listing: str) -> list[Gpu]:
    """A word is an index or the start of a UUID. The first that is wrong or repeated ends the list."""
    found: list[Gpu] = []
    for word in (word.strip().lower() for word in listing.split(",")):
        if re.fullmatch(r"[0-9]{1,9}", word):
            named = list(gpus[int(word) : int(word) + 1])
        else:
            named = [gpu for gpu in gpus if len(word) > 4 and (gpu.uuid or "").lower().startswith(word)]
        if len(named) != 1 or named[0] in found:
            break
        found += named
    return found
