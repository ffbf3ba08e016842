"""The GPU that the user asked for. Options that are wrong in themselves are refused here, and only here."""

import re
from dataclasses import dataclass, field

from gdbproof.errors import BadInput
from gdbproof.gpu.passthrough import UserOptions
from gdbproof.gpu.simulator import DEFAULT_CHIP, check_architectures


@dataclass(frozen=True, kw_only=True)
class GpuRequest:
    require_gpu: bool = False
    gpus: tuple[str, ...] = ()
    """Indexes or architectures."""
    simulate: tuple[str, ...] = ()
    """The architectures to simulate, even where there is hardware."""
    simulate_seed: int | None = None
    """Makes the simulator take the hardware's liberties. Alone, it asks for the default chip."""
    no_simulate: bool = False
    launcher: tuple[str, ...] = ()
    container: UserOptions = field(default_factory=UserOptions)

    def __post_init__(self) -> None:
        for gpu in self.gpus:
            if not re.fullmatch(r"0|[1-9][0-9]{0,3}|gfx[0-9]{1,2}[0-9a-f]{2}", gpu):
                raise BadInput(
                    f'--gpu "{gpu}" is neither an index nor an architecture',
                    hint="name one GPU with each --gpu, as 0 or gfx90a; `gdbproof doctor` lists them",
                )
        if self.launcher and not all(gpu.startswith("gfx") for gpu in self.gpus):
            hint = f"name the architecture that it emulates: --gpu {DEFAULT_CHIP}"
            raise BadInput("with --launcher, --gpu cannot choose among this machine's GPUs", hint=hint)
        if self.simulated:
            check_architectures(self.simulated)
            rivals = {
                "--no-simulate": self.no_simulate,
                "--require-gpu, which means hardware": self.require_gpu,
                "--gpu, which chooses hardware": self.gpus,
                "--launcher": self.launcher,
            }
            if rival := next((name for name, given in rivals.items() if given), None):
                option = "--simulate" if self.simulate else "--simulate-seed"
                raise BadInput(f"{option} cannot go with {rival}", hint="leave one of them out")

    @property
    def simulated(self) -> tuple[str, ...]:
        """The GPUs that the user asked the simulator for."""
        return self.simulate or (() if self.simulate_seed is None else (DEFAULT_CHIP,))

    @property
    def needs_hardware(self) -> bool:
        return bool(self.require_gpu or self.gpus) and not self.launcher

    @property
    def is_explicit(self) -> bool:
        """The user required or named the GPU, so the run cannot do without it."""
        return bool(self.require_gpu or self.gpus or self.simulated)
