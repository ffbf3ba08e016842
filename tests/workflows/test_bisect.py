import json

import pytest

from gdbproof.errors import NotReady
from gdbproof.results import Check, Failure, make_report
from gdbproof.sources.git import Repository, first_bad_commits
from gdbproof.workflows.bisect import failures, require_verdict


@pytest.mark.parametrize(
    ("verdicts", "suspects"), [("gb", [1]), ("ggssgbbbb", [5]), ("gggssbb", [3, 4, 5]), ("gsb", [1, 2])]
)
def test_the_first_bad_commit_or_all_that_it_may_be(toy_source, verdicts, suspects):
    """Real git bisect, over one commit for each letter."""
    commits = [toy_source.commit(f"Change {number}") for number in range(len(verdicts))]
    words = {"g": "good", "b": "bad", "s": "skip"}
    verdict_of = {commit: words[letter] for commit, letter in zip(commits, verdicts, strict=True)}
    found = first_bad_commits(Repository(toy_source.repository), commits[0], commits[-1], verdict_of.get)
    assert sorted(map(commits.index, found)) == suspects


def test_a_sick_gpu_ends_the_bisection_with_its_cause():
    sick = Failure(message="the known-good kernel hung", hint="run doctor")
    with pytest.raises(NotReady, match="the known-good kernel hung"):
        require_verdict(make_report("gdb", error=sick), "0" * 40)


def test_only_new_failures_of_gdbs_own_tests_count():
    def report(**results):
        status = "failed" if "FAIL" in results.values() else "passed"
        check = Check(id="host/dejagnu/gdb.base/a.exp", level="host", status=status, results=results)
        return make_report("gdb", checks=(check,))

    flawed = report(one="FAIL", two="PASS")
    assert not failures(flawed, flawed)
    assert failures(flawed, report(one="PASS", two="PASS"))
    (worse,) = failures(report(one="FAIL", two="FAIL"), flawed)
    assert worse.reason == "newly failing: two"


def arguments(toy, good="v1", bad="main"):
    ends = ["--git", toy.repository, "--good", good, "--bad", bad, "--recipe", toy.recipe]
    return ["bisect", *ends, "-k", "gpu-commands-exist", "--testbed", "host", "--no-simulate"]


@pytest.mark.slow
def test_a_mistyped_option_is_not_an_unbuildable_commit(toy_source):
    toy_source.commit("Later")
    result = toy_source.run(*arguments(toy_source), "--dbgapi", "rocdbgapi-643")
    assert result.returncode == 2
    assert 'did you mean "rocdbgapi-6.4.3"' in result.stderr


@pytest.mark.engine
def test_bisect_builds_skips_and_resumes_without_replaying_verdicts(toy):
    fault = toy.folder / "fault"
    fault.touch()
    toy.edit("gdb/infrun.c", "42", "forty_two")
    broken = toy.commit("Break the build")
    toy.edit("gdb/infrun.c", "forty_two", "41")
    toy.commit("Mend it")
    toy.edit("gdb/infrun.c", "int answer", "#include <unistd.h>\nint answer")
    toy.edit("gdb/infrun.c", '"off"', f'access ("{fault}", F_OK) ? "off" : "gone"')
    culprit = toy.commit("Lose the setting")
    toy.commit("Something else")
    toy.edit("README", "toy", "uncommitted work")
    before = toy.git("status", "--short"), toy.git("for-each-ref")

    result = toy.run(*arguments(toy))
    assert result.returncode == 0
    assert f"{culprit} Lose the setting" in result.stdout
    assert "reporting is gone" in result.stdout
    assert (toy.git("status", "--short"), toy.git("for-each-ref")) == before

    resumed = toy.run(*arguments(toy), "--json")
    assert json.loads(resumed.stdout)["first_bad"] == culprit
    assert "compiling" not in resumed.stderr

    assert "fails binary/gpu-commands-exist" in toy.run(*arguments(toy, good=culprit)).stderr
    unbuildable = toy.run(*arguments(toy, good=broken))
    assert (unbuildable.returncode, "does not build" in unbuildable.stderr) == (3, True)
    fault.unlink()
    mended = toy.run(*arguments(toy))
    assert (mended.returncode, "passes every check" in mended.stderr) == (2, True)
