"""`./nox -s matrix`: build GDBs on suites, verify each on simulated chips, and merge the runs.

A run that has ended is not repeated until gdbproof changes, so the same command goes on where it stopped.
"""

import subprocess
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import click

from gdbproof.cache import digest
from gdbproof.cards import with_cards
from gdbproof.errors import BadInput, ExitCode
from gdbproof.gpu.simulator import CHIPS
from gdbproof.recipe import recipe_names
from gdbproof.report.files import read_report
from gdbproof.results import Report
from gdbproof.support.files import DATA, sha256, write_atomically

SUITES = ("trixie", "sid", "experimental")
PAGE = DATA / "docs/status.md"
START, END = "<!-- Generated: ./nox -s matrix -- --write-docs -->\n", "<!-- End of the generated table. -->\n"
_INPUTS = ("src", "checks", "dockerfiles", "recipes", "simulator")
_GDBPROOF = (sys.executable, "-m", "gdbproof")


@dataclass(frozen=True)
class Run:
    recipe: str
    suite: str
    chip: str
    top: Path

    @property
    def folder(self) -> Path:
        return self.top / self.suite / f"{self.recipe}@{self.chip}-simulated"

    @property
    def report(self) -> Report | None:
        try:
            return read_report(self.folder)
        except BadInput:
            return None

    @property
    def is_refused(self) -> bool:
        """The GDB cannot be built on the suite, or something there lacks the chip."""
        error = report.error if (report := self.report) else None
        lacks_chip = error and any(each.cause == "gpu-arch-unsupported" for each in error.findings)
        return bool(lacks_chip or (error and error.exit_code == ExitCode.BAD_INPUT))

    @property
    def result(self) -> str | None:
        """None unless it has ended with a result that another try would give too."""
        if self.is_refused:
            return "refused"
        return report.outcome if (report := self.report) and report.outcome in ("passed", "failed") else None


def table(runs: list[Run]) -> str:
    """Markdown, with a column for each chip."""
    results = {(run.recipe, run.suite, run.chip): run.result for run in runs}
    chips = [chip for chip in CHIPS if any(run.chip == chip for run in runs)]
    rows = [["GDB", "suite", *map(with_cards, chips)], ["---"] * (len(chips) + 2)]
    for pair in dict.fromkeys((run.recipe, run.suite) for run in runs):
        rows.append([*pair, *(results.get((*pair, chip)) or "not run" for chip in chips)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _state_of_gdbproof() -> str:
    files = (path for name in _INPUTS for path in (DATA / name).rglob("*") if path.is_file())
    kept = (path for path in files if not {"__pycache__", "tests"} & set(path.relative_to(DATA).parts))
    return digest({str(path.relative_to(DATA)): sha256(path) for path in kept})


@click.command()
@click.option("--gdb", "recipes", multiple=True, default=recipe_names(), type=click.Choice(recipe_names()))
@click.option("--suite", "suites", multiple=True, default=SUITES)
@click.option("--chip", "chips", multiple=True, default=list(CHIPS), type=click.Choice(list(CHIPS)))
@click.option("--out", default="out/matrix", type=click.Path(file_okay=False, path_type=Path))
@click.option("--allow-expired", is_flag=True, help="Accept an expired archive for every suite but trixie.")
@click.option("--write-docs", is_flag=True, help=f"Put every result so far in docs/{PAGE.name}.")
def main(
    recipes: tuple[str, ...],
    suites: tuple[str, ...],
    chips: tuple[str, ...],
    out: Path,
    allow_expired: bool,
    write_docs: bool,
) -> None:
    """Each option may be repeated. The default is every recipe, suite and chip, which takes hours."""
    top = out / f"runs-{_state_of_gdbproof()[:8]}"
    runs = [Run(recipe, suite, chip, top) for recipe, suite, chip in product(recipes, suites, chips)]
    for run in (run for run in runs if not run.result):
        click.echo(f"{run.recipe} on {run.suite}, for {run.chip}", err=True)
        options = [f"--suite={run.suite}", f"--simulate={run.chip}", f"--out={run.folder}"]
        options += ["--allow-expired"] if allow_expired and run.suite != SUITES[0] else []
        build = subprocess.run([*_GDBPROOF, "build", run.recipe, *options], stdout=subprocess.DEVNULL)
        if build.returncode == ExitCode.INTERRUPTED:
            sys.exit(build.returncode)
    click.echo(table(runs))
    if write_docs:
        every = product(recipe_names(), SUITES, CHIPS)
        ended = table([run for recipe, suite, chip in every if (run := Run(recipe, suite, chip, top)).result])
        page = PAGE.read_text(encoding="utf-8")
        write_atomically(PAGE, page.partition(START)[0] + START + ended + END + page.partition(END)[2])
    judged = [run.folder for run in runs if not run.is_refused]
    if not judged:
        sys.exit(ExitCode.INCOMPLETE)
    # Without --expect, a chip that one GDB was refused would count as a missing run.
    expected = [f"--expect={folder.name}" for folder in judged]
    sys.exit(subprocess.run([*_GDBPROOF, "report", *judged, *expected, f"--out={out / 'report'}"]).returncode)


if __name__ == "__main__":
    main()
