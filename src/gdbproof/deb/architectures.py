"""What a tree would do on the release architectures that a run does not build."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import msgspec

from gdbproof.deb import dbgapi
from gdbproof.deb.builder import Builder
from gdbproof.deb.suite import APT_SECONDS, Suite, open_suite
from gdbproof.deb.tree import PackagingTree
from gdbproof.provenance import ArchitectureRecord, Feature
from gdbproof.support.files import sha256
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Machine

_TREE = "/tmp/tree"
# The variables are those of a native build on the architecture $1.
_CONFIGURE_OPTIONS = """
export $(dpkg-architecture --force -a "$1" | sed -n '/^DEB_HOST/{p; s/HOST/BUILD/p; s/BUILD/TARGET/p}')
rule='gdbproof-options: ; @:$(foreach each,default multiarch,$(info gdb: $($(each)_configure_args)))'
make --silent --file=debian/rules --eval="$rule" gdbproof-options
"""


def survey_architectures(builder: Builder, tree: PackagingTree) -> tuple[ArchitectureRecord, ...]:
    """Whether Build-Depends can be met on each other architecture, and whether the feature would be on."""
    workspace, profiles = builder.workspace, builder.settings.build_profiles
    paths = (path for path in tree.folder.glob("debian/**/*") if path.is_file())
    files = {str(path.relative_to(tree.folder)): path for path in paths}

    def survey(entry: Path) -> None:
        tag = builder.ensure_image(tree.control[0])
        # debian/rules runs without the network, as in the build.
        with open_suite(workspace, builder.platform) as suite, workspace.engine.container(tag) as offline:
            for machine in (suite.machine, offline):
                machine.put(_TREE, files)
            others = (cpu for cpu in _release_architectures(suite) if cpu != builder.platform.cpu)
            records = [_survey_one(suite, offline, cpu, profiles) for cpu in others]
        (entry / "survey.json").write_bytes(msgspec.json.encode(records))

    inputs = {name: sha256(files[name]) for name in ("debian/control", "debian/rules")}
    inputs |= {"image": builder.image(tree.control[0]).tag, "day": str(date.today())}
    entry = workspace.cache.get("architectures", f"survey of {tree.title}", inputs, survey)
    return msgspec.json.decode((entry / "survey.json").read_bytes(), type=tuple[ArchitectureRecord, ...])


def _release_architectures(suite: Suite) -> list[str]:
    lists = f"/var/lib/apt/lists/*_dists_{suite.platform.base.suite}_*Release"
    field = suite.machine.run(["sh", "-c", f"sed -n 's/^Architectures://p' {lists} | head -1"]).output
    return [cpu for cpu in field.split() if cpu != "all"]


def _survey_one(suite: Suite, offline: Machine, cpu: str, profiles: list[str]) -> ArchitectureRecord:
    env = {"DEB_BUILD_PROFILES": " ".join(profiles)}
    printed = offline.run(["sh", "-c", _CONFIGURE_OPTIONS, "sh", cpu], cwd=_TREE, env=env, timeout=60).output
    variants = re.findall(r"^gdb: *(\S.*)", printed, re.MULTILINE)

    settings = {"APT::Architecture": cpu, "APT::Architectures": cpu, "Dir::State::status": "/dev/null"}
    apt = ["apt-get", *(f"--option={name}={value}" for name, value in settings.items())]
    if not suite.machine.run([*apt, "update"], timeout=APT_SECONDS, watch=suite.log.write).ok:
        return ArchitectureRecord(cpu=cpu, build_depends="unknown", feature=feature(variants, None))
    argv = [*apt, "--simulate", "--no-install-recommends", "--arch-only", "build-dep", _TREE]
    plan = suite.machine.run(argv, env=env, timeout=APT_SECONDS)
    if not plan.ok:
        unmet = re.search(r"(?:Depends|Conflicts): (.*?)(?: but .*)?$", plan.output, re.MULTILINE)
        problem = unmet[1] if unmet else why_failed(plan)
        return ArchitectureRecord(
            cpu=cpu, build_depends="unmet", problem=problem, feature=feature(variants, None)
        )
    has_library = f"\nInst {dbgapi.PACKAGE} " in plan.output
    return ArchitectureRecord(cpu=cpu, build_depends="met", feature=feature(variants, has_library))


def feature(variants: Sequence[str], has_library: bool | None) -> Feature:
    """As GDB's configure decides, for the options of each build of GDB. `has_library` is None if unknown."""
    states = set()
    for options in variants:
        choice = ["auto", *re.findall(r"--with(?:out)?-amd-dbgapi\S*", options)][-1]
        targets = ["", *re.findall(r"--enable-targets=(\S+)", options)][-1].split(",")
        wanted = any(target == "all" or target.startswith("amdgcn") for target in targets)
        if wanted and choice in ("--with-amd-dbgapi", "--with-amd-dbgapi=yes"):
            states.add("on" if has_library is not False else "fails")
        elif wanted and choice.endswith("auto") and has_library:
            states.add("on")
    return "unknown" if not variants else "fails" if "fails" in states else "on" if states else "off"
