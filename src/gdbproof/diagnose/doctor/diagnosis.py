"""The doctor's whole answer."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from gdbproof.causes.catalogue import root_cause_first
from gdbproof.diagnose.doctor.debuggers import debugger_items, knows_architecture
from gdbproof.diagnose.doctor.gpu_items import gpu_items
from gdbproof.diagnose.doctor.items import Item, faulty, ok, with_findings
from gdbproof.diagnose.doctor.machine_items import machine_items
from gdbproof.diagnose.doctor.observation import Observation
from gdbproof.errors import ExitCode
from gdbproof.gpu.choice import Unavailable, choices
from gdbproof.gpu.host import DKMS_VERSION, KERNEL
from gdbproof.gpu.topology import WATCHPOINTS, Gpu
from gdbproof.gpu.visibility import visible
from gdbproof.results import Finding

_REQUIRED = "required GPU"
_STOP_EVERY_GPU = ("selinux-denied", "gfx-override")


@dataclass(frozen=True)
class Diagnosis:
    seen: Observation
    items: list[Item]

    @property
    def findings(self) -> list[Finding]:
        # A required GPU repeats an earlier finding, as fatal.
        latest = {(each.cause, each.line): each for item in self.items for each in item.findings}
        return root_cause_first(latest.values())

    @property
    def exit_code(self) -> ExitCode:
        problems = {item.name for item in self.items if item.state == "problem"}
        if _REQUIRED in problems:
            return ExitCode.NOT_READY
        return ExitCode.FAILED if problems else ExitCode.PASSED

    def document(self) -> dict[str, Any]:
        host = self.seen.host
        return {
            "schema": 1,
            "findings": self.findings,
            "gpus": [self._describe(gpu) for gpu in host.gpus],
            "kernel": host.text(KERNEL),
            "driver_version": host.text(DKMS_VERSION),
            "kfd_version": host.kfd_version and "{}.{}".format(*host.kfd_version),
            "items": [
                {"name": item.name, "state": item.state, "detail": item.detail}
                | {"causes": [finding.cause for finding in item.findings]}
                for item in self.items
            ],
        }

    def _describe(self, gpu: Gpu) -> dict[str, Any]:
        numbered, variables, debuggers = self.seen.host.numbered, self.seen.variables, self.seen.debuggers
        return {
            "node": gpu.node,
            "arch": gpu.arch or None,
            "debuggable": gpu.debuggable,
            "precise_memory": gpu.precise_memory,
            "watchpoints": gpu.has(WATCHPOINTS),
            "firmware": gpu.firmware,
            "render_node": gpu.render_node,
            "index": numbered.index(gpu) if gpu in numbered else None,
            "visible": None if variables is None else gpu in visible(numbered, variables),
            "known_to": {name: knows_architecture(each, gpu) for name, each in (debuggers or {}).items()},
        }


def diagnose(seen: Observation, *, require_gpu: bool) -> Diagnosis:
    about_gpus = gpu_items(seen)
    items = [*machine_items(seen), *about_gpus, *debugger_items(seen)]
    if require_gpu:
        items.append(_required_gpu(seen, about_gpus))
    return Diagnosis(seen, items)


def _required_gpu(seen: Observation, about_gpus: list[Item]) -> Item:
    """Whether `verify --require-gpu` would find one. Of a bare copy, only the driver's word can be asked."""
    findings = root_cause_first(finding for item in about_gpus for finding in item.findings)
    usable, lack = [gpu for gpu in seen.host.gpus if gpu.debuggable], "no GPU is known to be debuggable"
    if seen.devices is not None:
        try:
            usable = list(choices(seen.host, (), seen.variables or {})[0])
        except Unavailable as error:
            usable, lack = [], error.obstacle.line
    reasons = [each for each in findings if not usable or each.cause in _STOP_EVERY_GPU]
    if reasons:
        return with_findings(_REQUIRED, reasons[0].line, replace(reasons[0], effect="fatal"))
    if not usable:
        return faulty(_REQUIRED, "no-gpu", lack, remedy="Run `gdbproof doctor` on the GPU's own host.")
    return ok(_REQUIRED, f"{usable[0]} will do")
