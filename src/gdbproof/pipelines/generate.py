"""`gdbproof ci`: from the options to the text of a pipeline for Salsa, GitLab or GitHub."""

from dataclasses import dataclass
from typing import Any

import yaml

from gdbproof.errors import BadInput
from gdbproof.gpu.simulator import DEFAULT_CHIP, check_architectures
from gdbproof.pipelines import github, gitlab
from gdbproof.pipelines.plan import SOURCE_VARIABLE, Runner, check_unique, make_plan, requirement_of
from gdbproof.recipe import recipe_names
from gdbproof.support import progress
from gdbproof.support.files import sha256

DEFAULT_RUNNER = "amd-gpu"
_WHERE = {
    "salsa": "save it as debian/gdbproof-ci.yml, and add that to `include` in debian/salsa-ci.yml",
    "gitlab": "it belongs in .gitlab-ci.yml",
    "github": "it belongs in .github/workflows/gdbproof.yml",
}
_NEVER_FOLD = 1 << 30


@dataclass(frozen=True, kw_only=True)
class CiOptions:
    recipes: tuple[str, ...] = ()
    suite: str | None = None
    runners: tuple[str, ...] = ()
    host_runners: tuple[str, ...] = ()
    build_runner: str | None = None
    simulate: tuple[str, ...] = ()
    """Each is one job's ARCH[,ARCH]."""
    no_simulate: bool = False
    source: str | None = None
    """Where the jobs get gdbproof."""


@dataclass(frozen=True)
class Pipeline:
    text: str
    folders: list[str]
    """Where its jobs leave their reports."""


def ci(system: str, options: CiOptions) -> Pipeline:
    runners = [*_gpu_runners(system, options), *_simulated_runners(options)]
    if not runners:
        raise BadInput(
            "the pipeline would verify nothing", hint="name a --runner, or leave out --no-simulate"
        )
    if system == "salsa":
        return _salsa_jobs(runners, options)
    source = "." if options.source is None else options.source
    plan = make_plan(options.recipes or recipe_names(), options.suite, runners, source, options.build_runner)
    document = gitlab.whole_pipeline(plan) if system == "gitlab" else github.pipeline(plan)
    return Pipeline(_render(system, document), [job.folder for job in plan.verifications])


def _gpu_runners(system: str, options: CiOptions) -> list[Runner]:
    runners = [Runner(label) for label in options.runners]
    runners += [Runner(label, has_engine=False) for label in options.host_runners]
    return runners if runners or options.simulate or system == "salsa" else [Runner(DEFAULT_RUNNER)]


def _simulated_runners(options: CiOptions) -> list[Runner]:
    if options.no_simulate and options.simulate:
        raise BadInput("--simulate and --no-simulate contradict each other", hint="leave one of them out")
    runners = []
    for chips in () if options.no_simulate else options.simulate or (DEFAULT_CHIP,):
        architectures = tuple(word.strip() for word in chips.split(","))
        check_architectures(architectures)
        runners.append(Runner(f"{architectures[0]}-simulated", simulate=architectures))
    return runners


def _salsa_jobs(runners: list[Runner], options: CiOptions) -> Pipeline:
    if options.recipes or options.suite or options.build_runner:
        raise BadInput(
            "Salsa CI's own job builds the packages, so there is no RECIPE, --suite or --build-runner",
            hint="leave them out; the suite is the changelog's, or the pipeline's variable RELEASE",
        )
    check_unique([runner.label for runner in runners])
    if options.source is None:
        progress.warn(
            f"with no --install, set the pipeline's variable {SOURCE_VARIABLE} to git+URL of gdbproof"
        )
    document = gitlab.salsa_pipeline(
        runners, None if options.source is None else requirement_of(options.source)
    )
    return Pipeline(_render("salsa", document), [gitlab.salsa_folder(runner) for runner in runners])


class _ReadableDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _render(system: str, pipeline: dict[str, Any]) -> str:
    sections = (
        yaml.dump(
            {key: value}, Dumper=_ReadableDumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLD
        )
        for key, value in pipeline.items()
    )
    text = "\n".join([f"# Written by `gdbproof ci {system}`; {_WHERE[system]}\n", *sections])
    return text + _checksum_line(text)


def is_unedited(content: bytes) -> bool:
    """Whether this is a pipeline as `ci` gave it, though git may have changed its line ends."""
    *lines, last = content.decode(errors="replace").replace("\r\n", "\n").splitlines(keepends=True)
    return last == _checksum_line("".join(lines))


def _checksum_line(text: str) -> str:
    return f"# gdbproof replaces this file only while it has the checksum {sha256(text.encode())[:16]}\n"
