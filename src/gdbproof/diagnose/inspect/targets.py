"""Target ids such as `gfx90a:sramecc+:xnack-`, and which code runs on which GPU."""

import re
from dataclasses import dataclass
from itertools import product

from gdbproof.errors import BadInput

FEATURES = ("sramecc", "xnack")
_TARGET_ID = re.compile(r"(?:amd[\w.-]{1,60}?[-:])?(gfx\d[\w-]{1,20})((?::(?:sramecc|xnack)[+-])*)")

# From LLVM's table of generic processors.
_GENERIC = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx940 gfx941 gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
    "gfx12-5-generic": "gfx1250 gfx1251",
}


@dataclass(frozen=True)
class Target:
    """A feature that is None may be on or off: code runs in both modes, or a GPU's mode is not known."""

    arch: str
    sramecc: bool | None = None
    xnack: bool | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        match = _TARGET_ID.fullmatch(text.strip().lower())
        features = match[2].split(":")[1:] if match else []
        modes = {feature[:-1]: feature.endswith("+") for feature in features}
        if not match or len(modes) < len(features):
            raise BadInput(
                f'"{text}" is not an AMD GPU architecture',
                hint="write it as rocminfo does, such as gfx1100 or gfx90a:sramecc+:xnack-",
            )
        return cls(match[1], **modes)

    def __str__(self) -> str:
        modes = ((name, getattr(self, name)) for name in FEATURES)
        return self.arch + "".join(f":{name}{'+' if on else '-'}" for name, on in modes if on is not None)

    def modes(self) -> list["Target"]:
        """Each way in which this GPU may be set up."""
        choices = ([on] if on is not None else [False, True] for on in (self.sramecc, self.xnack))
        return [Target(self.arch, *mode) for mode in product(*choices)]

    def runs_on(self, gpu: "Target") -> bool:
        """Whether this code fits a GPU in at least one of its possible modes."""
        pairs = ((getattr(self, name), getattr(gpu, name)) for name in FEATURES)
        fits = gpu.arch == self.arch or gpu.arch in _GENERIC.get(self.arch, "").split()
        return fits and all(None in pair or pair[0] == pair[1] for pair in pairs)
