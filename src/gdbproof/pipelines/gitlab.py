"""Pipelines for GitLab CI: a whole .gitlab-ci.yml, or jobs to include beside Salsa CI's own."""

from collections.abc import Sequence
from typing import Any

from gdbproof.pipelines.plan import IMAGE, KEPT, MATRIX, Jobs, Runner, first_commands

_USE_REGISTRY = (
    'if [ -n "${CI_REGISTRY_IMAGE:-}" ]; then export GDBPROOF_IMAGE_CACHE="$CI_REGISTRY_IMAGE/gdbproof-cache"'
    ' GDBPROOF_REGISTRY_LOGIN="$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD"; fi',
    # What a job pushes, every later job trusts.
    'if [ "${CI_COMMIT_REF_PROTECTED:-}" != true ]; then export GDBPROOF_NO_PUSH=1; fi',
)
# A job with no engine is its own testbed: it needs g++, make and what dockerfiles/tools.j2 installs.
TOOLS = ("bsdutils", "g++", "hipcc", "make", "ocl-icd-opencl-dev", "pocl-opencl-icd", "procps", "tmux")

_YES = "/^(1|yes|true)$/"
_INSTALL_PACKAGES = (
    'add_extra_repository.sh -e "${SALSA_CI_EXTRA_REPOSITORY:-}" -k "${SALSA_CI_EXTRA_REPOSITORY_KEY:-}"'
    ' -s "${SALSA_CI_EXTRA_REPOSITORY_SOURCES:-}"',
    "apt-get update",
    f'apt-get install --yes --no-install-recommends {" ".join(TOOLS)} "$WORKING_DIR"/*.deb',
    # AMD's OpenCL driver conflicts with PoCL, so only its library is unpacked.
    "apt-get download rocm-opencl-icd",
    "dpkg-deb --fsys-tarfile rocm-opencl-icd_*.deb | tar -x -C / --wildcards '*/libamdocl64.so*'",
)


def whole_pipeline(plan: Jobs) -> dict[str, Any]:
    tags = {"tags": [plan.build_runner]} if plan.build_runner else {}
    document: dict[str, Any] = {"stages": ["build", "verify", "report"], "default": {"image": IMAGE}}
    for build in plan.builds:
        document[build.id] = {
            "stage": "build",
            **tags,
            "cache": {"key": build.cache_key, "paths": [KEPT], "when": "always"},
            "script": plan.script(build, _USE_REGISTRY),
            "artifacts": {"when": "always", "paths": [build.folder]},
        }
    for job in plan.verifications:
        # Many GPUs serve one debugger at a time.
        on_gpu = {"tags": [job.runner.label], "resource_group": f"gdbproof-{job.runner.label}"}
        document[job.id] = {
            "stage": "verify",
            **(tags if job.runner.simulate else on_gpu),
            "needs": [job.build.id],
            "script": plan.script(job, _USE_REGISTRY),
            "artifacts": {"when": "always", "paths": [job.folder]},
        }
    document["report"] = {
        "stage": "report",
        **tags,
        "when": "always",
        "dependencies": [job.id for job in plan.verifications],
        "script": plan.merge_script,
        "artifacts": {
            "when": "always",
            "paths": [MATRIX, *(job.folder for job in plan.verifications)],
            "reports": {"junit": f"{MATRIX}/junit.xml"},
        },
    }
    return document


def salsa_pipeline(runners: Sequence[Runner], requirement: str | None) -> dict[str, Any]:
    """It verifies the packages of Salsa CI's `build` job.

    Only jobs: a top-level `stages`, `variables` or `default` would change Salsa CI's own.
    """
    return {f"gdbproof {runner.label}": _salsa_job(runner, requirement) for runner in runners}


def salsa_folder(runner: Runner) -> str:
    return f"gdbproof-results/{runner.label}"


def _salsa_job(runner: Runner, requirement: str | None) -> dict[str, Any]:
    out = salsa_folder(runner)
    needs_checkout = requirement is not None and "://" not in requirement
    in_container = runner.has_engine and not runner.simulate
    options = " ".join([*runner.gpu_options, *([] if in_container else ["--testbed", "host"]), "--out", out])
    return {
        "stage": "test",
        "image": "$SALSA_CI_IMAGES_BASE",
        # Many GPUs serve one debugger at a time.
        **({} if runner.simulate else {"tags": [runner.label], "resource_group": f"gdbproof-{runner.label}"}),
        "needs": [{"job": "build", "artifacts": True}],
        "rules": [
            {"if": f"$SALSA_CI_ENABLE_GDBPROOF =~ {_YES}"},
            {"if": f"$SALSA_CI_DISABLE_ALL_TESTS =~ {_YES}", "when": "never"},
            {"if": f"$SALSA_CI_DISABLE_GDBPROOF !~ {_YES}"},
        ],
        **({} if needs_checkout else {"variables": {"GIT_STRATEGY": "none"}}),
        "script": [
            *first_commands(out, requirement, "cache"),
            *(_USE_REGISTRY if in_container else _INSTALL_PACKAGES),
            f'gdbproof verify "$WORKING_DIR"/*.changes {options} ${{SALSA_CI_GDBPROOF_ARGS:-}}',
        ],
        "artifacts": {"when": "always", "paths": [out], "reports": {"junit": f"{out}/junit.xml"}},
    }
