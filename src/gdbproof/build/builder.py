"""Building a plan into an artifact, or finding that in the cache."""

import shlex
from dataclasses import replace
from pathlib import Path

import msgspec

from gdbproof import __version__
from gdbproof.build.artifact import PROVENANCE, TOP, Artifact
from gdbproof.build.compilation import Compilation
from gdbproof.build.plan import PREFIX, BuildOptions, Plan
from gdbproof.build.toolchain import PRIVATE_DBGAPI, installed_dbgapi, installed_packages, job_count
from gdbproof.build.tree import (
    STAGE,
    LastBuild,
    build_command,
    build_name,
    last_build,
    open_tree,
    record_build,
    saved_compiler_cache,
)
from gdbproof.cache import Cache, Inputs
from gdbproof.containers import images
from gdbproof.errors import BadInput
from gdbproof.provenance import ImageRecord, Provenance
from gdbproof.recipe import load_recipe
from gdbproof.support import progress
from gdbproof.support.debfile import relations
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace

KIND = "artifact"
_FILE = "gdb.tar.gz"


def tree_name(workspace: Workspace, plan: Plan) -> str:
    return f"{build_name(workspace, plan.recipe.name)}-{plan.profile}"


def build_artifact(
    workspace: Workspace, plan: Plan, options: BuildOptions, *, remember: bool = True
) -> Artifact:
    """`remember` makes this the recipe's last build."""
    cache, name = workspace.cache, build_name(workspace, plan.recipe.name)
    title = f"GDB {plan.gdb_version} ({plan.profile})"
    this_build = LastBuild(plan.inputs, tree_name(workspace, plan), options.keep, plan.environment)
    compiled = False

    def compile_into(folder: Path) -> None:
        nonlocal compiled
        compiled = True
        if remember:  # With the entry's lock held, so that `last_artifact` can wait for it.
            progress.say(f"building {name}: {_why(last_build(cache, name), plan.inputs)}")
            record_build(cache, name, this_build)
        _compile(workspace, plan, options, title, folder / _FILE)

    artifact = _artifact_in(cache.get(KIND, title, plan.inputs, compile_into), plan.recipe.name)
    if not compiled:
        progress.say(f"{title} is cached: nothing to compile")
        if remember:
            record_build(cache, name, this_build)
    if objects := artifact.provenance.compiler_fallbacks:
        some = ", ".join(objects[:3]) + (f" and {len(objects) - 3} more" if objects[3:] else "")
        progress.warn(f"g++ compiled {some}, as {plan.compiler} could not with the precompiled headers")
    for warning in artifact.provenance.compiler_warnings or ():
        progress.warn(f"GCC, in a patched file: {warning}")
    # Other options can give the same artifact, such as --pristine and a patch that does not apply.
    return replace(artifact, provenance=artifact.provenance | plan.provenance)


def last_artifact(workspace: Workspace, recipe: str) -> Artifact:
    """The result of the last build of a recipe, by its name or path. A build in progress is waited for."""
    cache, recipe_name = workspace.cache, load_recipe(recipe).name
    name = build_name(workspace, recipe_name)
    last = last_build(cache, name)
    if last and not last.superseded and (folder := cache.wait_for(KIND, f"the build of {name}", last.inputs)):
        return _artifact_in(folder, recipe_name)
    why = "its last build failed, or has left the cache" if last else "it has not been built"
    raise BadInput(f"there is no {name} to verify: {why}", hint=f"run `{build_command(workspace, recipe)}`")


def cached_artifact(cache: Cache, inputs: Inputs, recipe_name: str) -> Artifact | None:
    folder = cache.find(KIND, inputs)
    return _artifact_in(folder, recipe_name) if folder else None


def _artifact_in(folder: Path, recipe_name: str) -> Artifact:
    artifact = Artifact.read(folder / _FILE, trusted=True)
    # Recipes with the same inputs share an artifact, which knows only the first one's name.
    return replace(artifact, provenance=artifact.provenance | Provenance(recipe=recipe_name))


def _why(previous: LastBuild | None, inputs: Inputs) -> str:
    if not previous:
        return "this is its first build"
    changed = [name for name, value in inputs.items() if previous.inputs.get(name) != value]
    return (
        f"changed since its last build: {', '.join(changed)}"
        if changed
        else "its last build left no artifact"
    )


def _compile(workspace: Workspace, plan: Plan, options: BuildOptions, title: str, tarball: Path) -> None:
    image = images.ensure(workspace, plan.toolchain.image)
    engine, private = workspace.engine, plan.toolchain.dbgapi
    with open_tree(workspace, tree_name(workspace, plan), image, plan.environment) as container:
        dbgapi_version = installed_dbgapi(container, plan.platform)
        plan.dbgapi_range.check(dbgapi_version, private.name if private else plan.platform.suite)
        jobs = options.jobs or job_count(container)
        with (
            saved_compiler_cache(options.compiler_cache, container),
            workspace.step(f"compiling {title} with -j{jobs}", "build", compiles=True) as log,
        ):
            compilation = Compilation(container, plan, jobs, log)
            compilation.bring_up_to_date()
            compilation.run(
                "installing", ["sh", "/gdbproof/stage.sh", PREFIX, PRIVATE_DBGAPI if private else ""]
            )
            needs = _relations(container.run(["cat", f"{STAGE}/substvars"]).output)
            provenance = plan.provenance | Provenance(
                format=1,
                gdbproof=__version__,
                profile=plan.profile,
                compiler=plan.compiler,
                configure=shlex.join(["configure", *plan.configure]),
                dbgapi=plan.dbgapi_record(dbgapi_version),
                image=ImageRecord(image, engine.image_id(image), engine.image_date(image)),
                engine=engine.description,
                depends=tuple(sorted({names[0] for names in needs.values()})),
                relations=tuple(needs),
                compiler_fallbacks=tuple(compilation.compiled_by_gcc()),
                compiler_warnings=tuple(compilation.warnings_in_patched_files()),
                packages=installed_packages(container),
            )
            patches = {f"{TOP}/share/patches/{sha256(p.content)}.patch": p.content for p in plan.patches}
            container.put(
                STAGE, {PROVENANCE: msgspec.json.format(msgspec.json.encode(provenance)), **patches}
            )
            members = [PROVENANCE, *(f"{TOP}/{part}" for part in ("bin", "include", "lib", "share"))]
            compilation.run(
                "packing", ["tar", "--use-compress-program=pigz -1", "-cf", _FILE, *members], cwd=STAGE
            )
            container.get(f"{STAGE}/{_FILE}", tarball)


def _relations(substvars: str) -> dict[str, list[str]]:
    """What dpkg-shlibdeps found, with the packages that each relation names."""
    return relations({"Depends": substvars.strip().removeprefix("shlibs:Depends=")}, "Depends")
