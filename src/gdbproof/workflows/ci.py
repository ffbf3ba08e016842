"""`gdbproof ci`: write a pipeline for Salsa, GitLab or GitHub."""

from dataclasses import dataclass

from gdbproof.errors import BadInput
from gdbproof.gpu.simulator import DEFAULT_CHIP, check_architectures
from gdbproof.pipelines import github, gitlab, salsa
from gdbproof.pipelines.plan import SOURCE_VARIABLE, Runner, check_unique, make_plan, requirement_of
from gdbproof.pipelines.render import render
from gdbproof.recipe import recipe_names
from gdbproof.support import progress

DEFAULT_RUNNER = "amd-gpu"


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
    document = gitlab.pipeline(plan) if system == "gitlab" else github.pipeline(plan)
    return Pipeline(render(system, document), [job.folder for job in plan.verifications])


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
    document = salsa.pipeline(runners, None if options.source is None else requirement_of(options.source))
    return Pipeline(render("salsa", document), [salsa.results_folder(runner) for runner in runners])
