"""Where the checks run: a fresh container, the user's image, or this machine. Never the build container."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from msgspec import structs

from gdbproof import images
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.container_options import UserOptions
from gdbproof.gpu.passthrough import Passthrough
from gdbproof.machine import LocalMachine, Machine
from gdbproof.verify.gpu_access import GpuAccess, claim_gpus
from gdbproof.verify.options import HOST_TESTBED, VerifyOptions
from gdbproof.verify.targets import Subject, Target
from gdbproof.workspace import Workspace

if TYPE_CHECKING:
    from gdbproof.engine import Container

FOLDER = "/tmp/gdbproof"
VERSION_SECONDS = 30


@dataclass(frozen=True)
class Testbed:
    machine: Machine
    folder: str
    subjects: list[Subject]
    access: GpuAccess
    provenance: dict[str, Any]
    bare: "Container | None" = None
    """The target with its own dependencies alone: the compilers' libraries could hide a missing one."""


def tools_image(workspace: Workspace, suite: str) -> images.Image:
    return images.derive("tools", images.suite_image(suite, workspace.archive))


def runs_here(target: Target, options: VerifyOptions) -> bool:
    return options.testbed == HOST_TESTBED or not (options.testbed or target.suite)


def gpu_request(options: VerifyOptions) -> VerifyOptions:
    """An emulator needs no real GPU; its --gpu says only what to compile for."""
    return replace(options, require_gpu=False, gpus=()) if options.launcher else options


@contextmanager
def open_testbed(workspace: Workspace, target: Target, options: VerifyOptions) -> Iterator[Testbed]:
    with ExitStack() as stack:
        opener = _on_this_machine if runs_here(target, options) else _in_containers
        testbed = opener(stack, workspace, target, options)
        subjects = [_introduced(testbed, target, subject, options) for subject in testbed.subjects]
        yield replace(testbed, subjects=subjects)


def _on_this_machine(
    stack: ExitStack, workspace: Workspace, target: Target, options: VerifyOptions
) -> Testbed:
    access = stack.enter_context(claim_gpus(workspace, gpu_request(options), None))
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gdbproof-", ignore_cleanup_errors=True))
    machine = LocalMachine()
    return Testbed(machine, folder, target.install(machine, folder, in_image=False), access, {"kind": "host"})


def _in_containers(stack: ExitStack, workspace: Workspace, target: Target, options: VerifyOptions) -> Testbed:
    from gdbproof.engine import ContainerOptions

    engine = workspace.engine
    suite = None if options.testbed else target.suite
    tools = tools_image(workspace, suite) if suite else images.UserImage(str(options.testbed))
    image = target.image(tools)
    if suite and options.dejagnu:
        image = images.derive("packages", image, packages=["dejagnu"])
    tag = images.ensure(workspace, image)
    bare_tag = suite and images.ensure(workspace, target.image(images.suite_image(suite, workspace.archive)))
    access = stack.enter_context(claim_gpus(workspace, gpu_request(options), tag))
    settings = ContainerOptions(env=access.env, host_config=access.host_config)
    machine = stack.enter_context(engine.container(tag, settings))
    subjects = target.install(machine, FOLDER, in_image=True)
    bare = None
    if bare_tag:
        confined = ContainerOptions(host_config=Passthrough(UserOptions()).host_config())
        bare = stack.enter_context(engine.container(bare_tag, confined))
        target.install(bare, FOLDER, in_image=True)
    provenance = {
        "kind": "container",
        "engine": engine.description,
        "image": tag,
        "image_id": engine.image_id(tag),
        "tools_id": engine.image_id(tools.tag),
    }
    return Testbed(machine, FOLDER, subjects, access, provenance, bare)


def _introduced(testbed: Testbed, target: Target, subject: Subject, options: VerifyOptions) -> Subject:
    """The subject with its banner. One that does not start has none, and its checks say why."""
    result = testbed.machine.run([subject.gdb, "--version"], timeout=min(options.timeout, VERSION_SECONDS))
    if banner := re.search(r"^GNU gdb .*", result.output, re.MULTILINE):
        return structs.replace(subject, banner=banner[0].strip())
    said = result.stopped or result.output.strip()[:300]
    if options.testbed and (depends := target.provenance.get("depends")) and not result.ok:
        raise NotReady(
            f"this testbed cannot run a GDB that was built for {target.suite}: {said}",
            hint=f"use {target.suite} with these packages, or leave out --testbed: {' '.join(depends)}",
        )
    if result.ok and not target.suite:
        raise BadInput(f"{subject.gdb} is not a GDB: --version gives {said!r}", hint="name a GDB's path")
    return subject


def version_in(banner: str) -> str | None:
    found = re.search(r"([0-9]+\.[0-9][\w.+~-]*)$", banner)
    return found[1] if found else None


def check_gpu_first(workspace: Workspace, suite: str, options: VerifyOptions) -> None:
    """Name what stands in the way of a required GPU now, and not after a build or the testbed's images."""
    request = gpu_request(options)
    if request.require_gpu or request.gpus:
        image = None
        if options.testbed != HOST_TESTBED:
            own = options.testbed and images.UserImage(options.testbed)
            image = images.ensure(workspace, own or images.suite_image(suite, workspace.archive))
        with claim_gpus(workspace, request, image):
            pass
