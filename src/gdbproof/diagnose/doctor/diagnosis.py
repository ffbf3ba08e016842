"""The doctor's whole list, as text and as JSON."""

import textwrap
from dataclasses import dataclass
from typing import Any

import click
from msgspec.structs import replace

from gdbproof.causes.catalogue import root_cause_first
from gdbproof.diagnose.doctor.gpu_items import gpu_items
from gdbproof.diagnose.doctor.items import (
    Item,
    debugger_items,
    faulty,
    knows_architecture,
    machine_items,
    ok,
    with_findings,
)
from gdbproof.diagnose.doctor.observation import Observation
from gdbproof.errors import ExitCode
from gdbproof.gpu.choice import Unavailable, choices, visible
from gdbproof.gpu.system import DKMS_VERSION, KERNEL
from gdbproof.gpu.topology import WATCHPOINTS, Gpu
from gdbproof.results import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red", "unknown": None}
WIDTH = 110
_REQUIRED = "required GPU"
_STOP_EVERY_GPU = ("selinux-denied", "gfx-override", "pre-vega-gpu")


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

    def text(self) -> str:
        names = max(len(item.name) for item in self.items)
        margin = " " * (len("warning  ") + names + 2)
        wrapper = textwrap.TextWrapper(WIDTH - len(margin), break_long_words=False, break_on_hyphens=False)
        lines = []
        for item in self.items:
            paragraphs = [item.detail, *(f"{each.cause}: {each.remedy}" for each in item.findings)]
            rows = [row for text in paragraphs for row in wrapper.wrap(text)]
            state = click.style(f"{item.state:<7}", fg=_COLOURS[item.state])
            lines.append(f"{state}  {item.name:<{names}}  " + f"\n{margin}".join(rows))
        return "\n".join(lines)

    def document(self) -> dict[str, Any]:
        system = self.seen.system
        return {
            "schema": 1,
            "findings": self.findings,
            "gpus": [self._describe(gpu) for gpu in system.gpus],
            "kernel": system.text(KERNEL),
            "driver_version": system.text(DKMS_VERSION),
            "kfd_version": system.kfd_version and "{}.{}".format(*system.kfd_version),
            "items": [
                {"name": item.name, "state": item.state, "detail": item.detail}
                | {"causes": [finding.cause for finding in item.findings]}
                for item in self.items
            ],
        }

    def _describe(self, gpu: Gpu) -> dict[str, Any]:
        numbered, variables, debuggers = self.seen.system.numbered, self.seen.variables, self.seen.debuggers
        return {
            "node": gpu.node,
            "arch": gpu.arch or None,
            "debuggable": gpu.debuggable,
            "precise_memory": gpu.precise_memory,
            "watchpoints": gpu.has(WATCHPOINTS),
            "pcie_atomics": gpu.pcie_atomics,
            "single_debugger": gpu.single_debugger if gpu.arch else None,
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
    """Whether `verify --require-gpu` would find one. A copy without devices shows only the topology."""
    findings = root_cause_first(finding for item in about_gpus for finding in item.findings)
    usable = [gpu for gpu in seen.system.gpus if gpu.debuggable and gpu.pcie_atomics is not False]
    lack = "no GPU is known to be debuggable"
    if seen.devices is not None:
        try:
            usable = list(choices(seen.system, (), seen.variables or {}, isolated=seen.can_isolate)[0])
        except Unavailable as error:
            usable, lack = [], error.obstacle.line
    blocking = (each for each in findings if each.effect == "fatal" and each.cause in _STOP_EVERY_GPU)
    reasons = list(blocking) if usable else findings
    if reasons:
        return with_findings(_REQUIRED, reasons[0].line, replace(reasons[0], effect="fatal"))
    if not usable:
        return faulty(_REQUIRED, "no-gpu", lack, remedy="Run `gdbproof doctor` on the GPU's own machine.")
    return ok(_REQUIRED, f"{usable[0]} will do")
