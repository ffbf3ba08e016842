"""Jobs to include beside Salsa CI's own pipeline. They verify the packages that its `build` job made."""

from collections.abc import Sequence
from typing import Any

from gdbproof.pipelines.plan import Runner, first_commands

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


def pipeline(runners: Sequence[Runner], requirement: str | None) -> dict[str, Any]:
    """Only jobs: a top-level `stages`, `variables` or `default` would change Salsa CI's own."""
    return {f"gdbproof {runner.label}": _job(runner, requirement) for runner in runners}


def results_folder(runner: Runner) -> str:
    return f"gdbproof-results/{runner.label}"


def _job(runner: Runner, requirement: str | None) -> dict[str, Any]:
    out = results_folder(runner)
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
            *([] if in_container else _INSTALL_PACKAGES),
            f'gdbproof verify "$WORKING_DIR"/*.changes {options} ${{SALSA_CI_GDBPROOF_ARGS:-}}',
        ],
        "artifacts": {"when": "always", "paths": [out], "reports": {"junit": f"{out}/junit.xml"}},
    }
