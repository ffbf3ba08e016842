"""Opening a testbed: a fresh container, the user's image, or this machine. Never the build container."""

import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from gdbproof.containers import images
from gdbproof.engine import Container, ContainerOptions
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.claim import check_gpu_options, claim_gpus, expects_hardware
from gdbproof.gpu.container_options import UserOptions
from gdbproof.gpu.gdb_info import ask_gdb
from gdbproof.gpu.passthrough import Passthrough
from gdbproof.gpu.provider import GpuProvider, GpuSetup
from gdbproof.platform import Platform
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed.options import LOCAL_TESTBED, VerifyOptions
from gdbproof.testbed.targets import InstalledGdb, Target
from gdbproof.workspace import Workspace

FOLDER = "/tmp/gdbproof"
# The compilers, runtimes and libraries that a bug report needs, by Debian's names and by AMD's.
_REPORTED_PACKAGES = (
    *("hipcc", "clang-[0-9]*", "rocm-llvm", "g++", "libc6"),
    *("libamdhip64-[0-9]*", "hip-runtime-amd", "libhsa-runtime64-[0-9]*", "hsa-rocr"),
    *("librocm-dbgapi[0-9]*", "rocm-dbgapi", "libamd-comgr[0-9]*", "comgr", "*-opencl-icd"),
)


@dataclass(frozen=True, kw_only=True)
class Testbed:
    machine: Machine
    folder: str
    gdbs: list[InstalledGdb]
    gpu: GpuSetup
    env: dict[str, str]
    """For every command of a check."""
    provenance: dict[str, Any]
    """Of the target, the testbed and the GPU."""
    tools_id: str | None
    """The id of the image that the compilers come from, if there is one."""
    minimal: Container | None
    """The target with only its declared dependencies. The compilers' libraries could hide a missing one."""

    @property
    def known_architectures(self) -> set[str]:
        """Those that all the GDBs with AMD GPU support have."""
        lists = [set(gdb.info.architectures) for gdb in self.gdbs if gdb.expected and gdb.info.architectures]
        return set.intersection(*lists) if lists else set()

    @property
    def unknown_architecture(self) -> str | None:
        """The architecture that kernels would run on, if such a GDB lacks it."""
        known = self.known_architectures
        return next((arch for arch in self.gpu.architectures[:1] if known and arch not in known), None)


@dataclass(frozen=True)
class _EmptyTestbed:
    machine: Machine
    folder: str
    gpu: GpuProvider
    provenance: dict[str, Any] = field(default_factory=lambda: {"kind": "host"})


def check_testbed_options(options: VerifyOptions) -> None:
    check_gpu_options(options)
    if options.container_options and options.testbed == LOCAL_TESTBED:
        raise BadInput("--testbed host has no container for --container-option", hint="leave one of them out")


def check_gpu_first(workspace: Workspace, platform: Platform, options: VerifyOptions) -> None:
    """If hardware is expected and missing, say so now, and not after a build or the testbed's images."""
    if not expects_hardware(options):
        return
    image = None
    if options.testbed != LOCAL_TESTBED:
        own = options.testbed and images.UserImage(options.testbed)
        image = images.ensure(workspace, own or images.platform_image(platform, workspace.archive))
    with claim_gpus(workspace, options, image):
        pass


def tools_image(workspace: Workspace, platform: Platform) -> images.Image:
    return images.derive("tools", images.compilers_image(platform, workspace.archive))


def testbed_made_meanwhile(
    workspace: Workspace, platform: Platform, options: VerifyOptions | None, shared: images.Image
) -> AbstractContextManager[None]:
    """Make the testbed's image during a build, if these options will need it. Both rest on `shared`."""
    if not options or options.testbed:
        return nullcontext()
    return _made_meanwhile(workspace, shared, tools_image(workspace, platform))


def _made_meanwhile(
    workspace: Workspace, shared: images.Image, image: images.Image
) -> AbstractContextManager[None]:
    """The foreground needs `shared` too, and would only wait for it."""
    images.ensure(workspace, shared)
    return images.made_meanwhile(workspace, image)


@contextmanager
def open_testbed(workspace: Workspace, target: Target, options: VerifyOptions) -> Iterator[Testbed]:
    with _open(workspace, target, options) as testbed:
        if not (testbed.gpu.kind == "hardware" and testbed.unknown_architecture and not options.gpus):
            yield testbed
            return
    # A GDB can be asked only in a testbed, which has its GPU by then. Try again for one that it knows.
    with _open(workspace, target, options, testbed.known_architectures) as testbed:
        yield testbed


@contextmanager
def _open(
    workspace: Workspace, target: Target, options: VerifyOptions, known: Collection[str] = ()
) -> Iterator[Testbed]:
    with ExitStack() as stack:
        is_local = options.testbed == LOCAL_TESTBED or not (options.testbed or target.platform)
        platform = None if options.testbed else target.platform
        base = platform and images.platform_image(platform, workspace.archive)
        with _made_meanwhile(workspace, base, target.image(base)) if base else nullcontext():
            if is_local:
                empty = _on_this_machine(stack, workspace, options, known)
            else:
                empty = _in_containers(stack, workspace, target, options, known)
            installation = target.install(empty.machine, empty.folder, in_image=not is_local)
            gdbs = [_with_info(empty.machine, target, gdb, options) for gdb in installation.gdbs]
            gpu = empty.gpu.set_up(empty.machine, empty.folder, workspace.cache)
        about = {"testbed": empty.provenance | {"versions": _versions(empty.machine)}, "gpu": gpu.provenance}
        yield Testbed(
            machine=empty.machine,
            folder=empty.folder,
            gdbs=gdbs,
            gpu=gpu,
            env=empty.gpu.env,
            provenance=target.provenance | installation.provenance | about,
            tools_id=empty.provenance.get("tools_id"),
            minimal=_minimal_container(stack, workspace, target, base) if base else None,
        )


def _on_this_machine(
    stack: ExitStack, workspace: Workspace, options: VerifyOptions, known: Collection[str]
) -> _EmptyTestbed:
    gpu = stack.enter_context(claim_gpus(workspace, options, None, known))
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gdbproof-", ignore_cleanup_errors=True))
    return _EmptyTestbed(LocalMachine(), folder, gpu)


def _in_containers(
    stack: ExitStack, workspace: Workspace, target: Target, options: VerifyOptions, known: Collection[str]
) -> _EmptyTestbed:
    engine = workspace.engine
    platform = None if options.testbed else target.platform
    tools = tools_image(workspace, platform) if platform else images.UserImage(str(options.testbed))
    with_dejagnu = platform and options.dejagnu and images.derive("packages", tools, packages=["dejagnu"])
    tag = target.make_image(workspace, with_dejagnu or tools)
    gpu = stack.enter_context(claim_gpus(workspace, options, tag, known))
    settings = ContainerOptions(env=gpu.env, host_config=gpu.host_config)
    machine = stack.enter_context(engine.container(tag, settings))
    provenance = {
        "kind": "container",
        "engine": engine.description,
        "image": tag,
        "image_id": engine.image_id(tag),
        "tools_id": engine.image_id(tools.tag),
    }
    return _EmptyTestbed(machine, FOLDER, gpu, provenance)


def _minimal_container(
    stack: ExitStack, workspace: Workspace, target: Target, base: images.Image
) -> Container:
    tag = target.make_image(workspace, base)
    confined = ContainerOptions(host_config=Passthrough(UserOptions()).host_config())
    container = stack.enter_context(workspace.engine.container(tag, confined))
    target.install(container, FOLDER, in_image=True)
    return container


def _versions(machine: Machine) -> dict[str, str]:
    layout = "--showformat=${db:Status-Status} ${Package} ${Version}\n"
    listing = machine.run(["dpkg-query", "--show", layout, *_REPORTED_PACKAGES]).output
    return dict(re.findall(r"^installed (\S+) (\S+)$", listing, re.MULTILINE))


def _with_info(machine: Machine, target: Target, gdb: InstalledGdb, options: VerifyOptions) -> InstalledGdb:
    """A GDB that does not start is still returned, so that its checks fail and say why."""
    info = ask_gdb(machine, gdb.path, options.timeout)
    depends = target.provenance.get("depends")
    if not info.starts and options.testbed and target.platform and depends:
        suite = target.platform.suite
        raise NotReady(
            f"this testbed cannot run a GDB that was built for {suite}: {info.output}",
            hint=f"use {suite} with these packages, or leave out --testbed: {' '.join(depends)}",
        )
    if info.starts and not info.banner and not target.platform:
        raise BadInput(f"{gdb.path} is not a GDB: --version gives {info.output!r}", hint="name a GDB's path")
    return replace(gdb, info=info)
