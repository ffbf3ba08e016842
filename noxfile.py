"""One session per recipe, and the project's own checks. All run in the .venv that ./nox makes."""

import signal
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "tests"]

ROOT = Path(__file__).parent
CLEAN_UP_SECONDS = 120

# Left alone, nox dies of SIGTERM and leaves its child running; on an interrupt it stops the child first.
signal.signal(signal.SIGTERM, signal.default_int_handler)


def run(session: nox.Session, program: str, *arguments: str) -> None:
    session.run(str(ROOT / "nox"), "--set-up", external=True, log=False)
    session.run(f".venv/bin/{program}", *arguments, external=True, terminate_timeout=CLEAN_UP_SECONDS)


def add_build_session(recipe: str) -> None:
    def build(session: nox.Session) -> None:
        run(session, "gdbproof", "build", recipe, *session.posargs)

    build.__doc__ = f"Build {recipe} with AMD GPU support, and verify it."
    nox.session(name=f"build-{recipe}")(build)


for path in sorted(ROOT.glob("recipes/*.toml")):
    add_build_session(path.stem)


@nox.session
def tests(session: nox.Session) -> None:
    """Run gdbproof's own tests, on a real engine."""
    run(session, "pytest", "--numprocesses=2", "--dist=loadgroup", *session.posargs)


@nox.session
def unit(session: nox.Session) -> None:
    """Run the quick tests, which need no engine and install nothing."""
    run(
        session, "pytest", "-m", "not (engine or slow or e2e or cxx)", "--numprocesses=auto", *session.posargs
    )


@nox.session
def simulator(session: nox.Session) -> None:
    """Run clang-format and clang-tidy on the simulator, and its unit tests under ASan and UBSan."""
    run(session, "pytest", "-m", "cxx", *session.posargs)


@nox.session
def e2e(session: nox.Session) -> None:
    """Run the tests that build a real GDB."""
    run(session, "pytest", "-m", "e2e", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and import rules."""
    run(session, "ruff", "check")
    run(session, "ruff", "format", "--check")
    run(session, "mypy")
    run(session, "lint-imports")


@nox.session
def mutants(session: nox.Session) -> None:
    """Measure how many one-line faults in GDB the checks catch; writes out/mutants.json."""
    run(session, "python", "-m", "benchmarks.mutants", *session.posargs)


@nox.session
def matrix(session: nox.Session) -> None:
    """Run GDBs against simulated chips and suites, going on where it stopped; writes out/matrix/."""
    run(session, "python", "-m", "tools.matrix", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time builds and verification against a plain configure and make; writes out/bench.json."""
    run(session, "python", "-m", "benchmarks", *session.posargs)
