import json

import pytest

from gdbproof.errors import BadInput, BuildFailed
from gdbproof.results import Check
from gdbproof.sources.git import Repository
from gdbproof.workflows.bisect import Trial, bisect


def run_bisect(toy, verdicts):
    """Real git bisect, over one commit for each letter: good, bad, or skip."""
    commits = [toy.commit(f"Change {number}") for number in range(len(verdicts))]

    def judge(commit):
        verdict = {"g": "good", "b": "bad", "s": "skip"}[verdicts[commits.index(commit)]]
        failed = (Check(id="host/a", level="host", status="failed"),) if verdict == "bad" else ()
        return Trial(commit, "", verdict, failed=failed)

    found = bisect(Repository(toy.repository), commits[0], commits[-1], judge)
    return sorted(commits.index(trial.commit) for trial in found.suspects)


@pytest.mark.parametrize(
    ("verdicts", "suspects"), [("gb", [1]), ("ggssgbbbb", [5]), ("gggssbb", [3, 4, 5]), ("gsb", [1, 2])]
)
def test_the_first_bad_commit_or_all_that_it_may_be(toy_source, verdicts, suspects):
    assert run_bisect(toy_source, verdicts) == suspects


@pytest.mark.parametrize(
    ("verdicts", "error", "expected"),
    [
        ("bb", BadInput, "fails host/a"),
        ("gg", BadInput, "passes every check"),
        ("gs", BuildFailed, "not build"),
    ],
)
def test_both_ends_are_confirmed(toy_source, verdicts, error, expected):
    with pytest.raises(error, match=expected):
        run_bisect(toy_source, verdicts)


@pytest.mark.engine
def test_bisect_builds_skips_and_resumes(toy):
    toy.edit("gdb/infrun.c", "42", "forty_two")
    toy.commit("Break the build")
    toy.edit("gdb/infrun.c", "forty_two", "41")
    toy.commit("Mend it")
    toy.edit("gdb/infrun.c", '"off"', '"gone"')
    culprit = toy.commit("Lose the setting")
    toy.commit("Something else")
    toy.edit("README", "toy", "uncommitted work")
    before = toy.git("status", "--short"), toy.git("for-each-ref")
    arguments = ["bisect", "--git", toy.repository, "--good", "v1", "--bad", "main", "--recipe", toy.recipe]
    arguments += ["-k", "gpu-commands-exist", "--testbed", "host"]

    result = toy.run(*arguments)
    assert result.returncode == 0
    assert f"{culprit} Lose the setting" in result.stdout
    assert "reporting is gone" in result.stdout
    assert (toy.git("status", "--short"), toy.git("for-each-ref")) == before

    resumed = toy.run(*arguments, "--json")
    assert json.loads(resumed.stdout)["first_bad"] == culprit
    assert "compiling" not in resumed.stderr
