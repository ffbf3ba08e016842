"""Statuses, ids, -k, exit codes, known limits and retries, as a user meets them."""

import re

import pytest

pytestmark = pytest.mark.slow

GDB = "/usr/bin/gdb"
NO_SUPPORT = "this GDB has no AMD GPU support"


def test_a_gdb_without_the_feature_fails_briefly(verify):
    run = verify(GDB, "-k", "binary or code-object or gpu/")
    assert (run.code, run.report["verdict"], run.report["gpu"]) == (1, "failed", "none")
    assert re.fullmatch(
        rf"gdb .* failed binary/gpu-commands-exist .*: {NO_SUPPORT}", run.stdout.split("\n")[0]
    )
    assert len(run.stdout.splitlines()) < 40
    assert {check["reason"] for check in run.checks.values() if check["status"] == "failed"} == {NO_SUPPORT}
    assert run.statuses["code-object/disassembly[gfx906]"] == "failed"
    assert {status for name, status in run.statuses.items() if name.startswith("gpu/")} == {"skipped"}
    assert all(name.startswith(f"{check['level']}/") for name, check in run.checks.items())


def test_keywords_see_ids_alone_and_a_known_limit_is_no_failure(verify, fake_gdb):
    run = verify(fake_gdb(), "-k", "GPU-commands or lane-commands or test_binary or unconfirmed")
    assert run.statuses == {"binary/gpu-commands-exist": "passed", "binary/lane-commands": "known-limit"}
    assert (run.code, run.report["verdict"]) == (0, "passed")
    assert "gdb-18-symbolic has lanes" in run.stdout


def test_skips_and_known_limits_alone_show_nothing(verify, fake_gdb):
    run = verify(fake_gdb(), "-k", "lane-commands or gpu/lanes")
    assert run.statuses == {"binary/lane-commands": "known-limit", "gpu/lanes": "skipped"}
    assert (run.code, run.report["verdict"]) == (77, "failed")


def test_a_bad_expression_is_bad_input(gdbproof):
    run = gdbproof("verify", GDB, "-k", "core and")
    assert run.returncode == 2
    assert "is not an expression" in run.stderr


def test_limits_follow_what_a_gdb_can_do_and_not_its_name(verify, fake_gdb):
    assert verify(fake_gdb("rocgdb"), "-k", "lane-commands").statuses == {
        "binary/lane-commands": "known-limit"
    }
    run = verify(fake_gdb(lanes=True), "-k", "lane-commands or disassembly[gfx906]")
    assert run.statuses == {"binary/lane-commands": "passed", "code-object/disassembly[gfx906]": "failed"}
    assert run.checks["binary/lane-commands"]["reason"] == ""
    assert run.checks["code-object/disassembly[gfx906]"]["reason"] == "it names no AMD GPU architecture"


def test_a_limit_does_not_excuse_a_crash(verify, fake_gdb):
    run = verify(fake_gdb(before='case "$*" in *lanes*) kill -SEGV $$ ;; esac'), "-k", "lane-commands")
    assert (run.code, run.statuses) == (1, {"binary/lane-commands": "failed"})


def test_a_limit_does_not_excuse_another_failure(verify, fake_gdb):
    """The limit of gpu/lanes is that GDB lacks the command. Here no wave stops at all."""
    run = verify(fake_gdb(), "--launcher=env", "-k", "gpu/lanes")
    assert (run.code, run.statuses) == (1, {"gpu/lanes": "failed"})


def test_checks_that_die_of_one_crash_share_its_reason_and_cause(verify, fake_gdb):
    crash = 'case "$*" in *source*) echo "Recursive internal problem."; kill -ABRT $$ ;; esac'
    run = verify(fake_gdb(before=crash), "--launcher=env", "-k", "gpu/waves or gpu/lanes or core-file-beside")
    assert list(run.statuses.values()) == ["failed"] * 3
    causes = {(check["reason"], check["findings"][0]["cause"]) for check in run.checks.values()}
    assert causes == {("GDB crashed: Recursive internal problem.", "frame-without-cfa-rule")}


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (
            "_Z18internal_error_locPKciS0_z _ZL18dwarf2_frame_cacheRK14frame_info_ptrPPv",
            "frame-without-cfa-rule",
        ),
        ("internal_error_loc dwarf2_frame_cache", "frame-without-cfa-rule"),
        ("'???' '???'", "internal-error-unprinted"),
    ],
)
def test_a_crash_of_gdb_17_shows_only_a_backtrace(verify, fake_gdb, frames, cause):
    backtrace = f"echo ----- Backtrace -----; printf '0x5563420ca6d3 %s\\n' {frames}"
    crash = f'case "$*" in *source*) {backtrace}; kill -ABRT $$ ;; esac'
    run = verify(fake_gdb(before=crash), "--launcher=env", "-k", "gpu/waves")
    assert [finding["cause"] for finding in run.checks["gpu/waves"]["findings"]] == [cause]


def test_a_fault_of_the_simulator_is_neither_a_failure_nor_a_limit(verify, fake_gdb):
    fault = 'case "$*" in *source*) echo "gdbproof-simulator: error: no v_new"; exit 125 ;; esac'
    run = verify(fake_gdb(before=fault), "--launcher=env", "-k", "gpu/waves or gpu/lanes")
    assert (run.code, list(run.statuses.values())) == (4, ["error"] * 2)
    assert all("no v_new" in check["reason"] for check in run.checks.values())


def test_a_retry_under_a_launcher(verify, fake_gdb, scenario, tmp_path):
    mine = scenario({"main.hip": "int main() {}", "mine.gdb": "print 1\n", "transcript.txt": "$1 = 1\n"})
    fails_once = f'case "$*" in *mine.gdb*) mkdir {tmp_path}/tried 2>/dev/null && exit ;; esac'
    run = verify(fake_gdb(before=fails_once), "--launcher=env", "--retries=1", *mine)
    assert (run.code, run.report["gpu"], run.checks["gpu/mine"]["attempts"]) == (0, "emulated", 2)
    assert run.checks["gpu/mine"]["reason"].startswith("passed on attempt 2")


def test_a_script_that_finds_no_wave_under_a_launcher(verify, fake_gdb, tmp_path):
    run = verify(fake_gdb(), "--launcher=env", "--retries=1", "-k", "gpu/waves")
    assert (run.code, run.report["gpu"], run.checks["gpu/waves"]["attempts"]) == (1, "emulated", 2)
    waves = run.checks["gpu/waves"]
    assert waves["reason"].startswith("`run gather")
    assert "no hardware has confirmed" in waves["reason"]
    assert "exited normally" in waves["detail"]
    assert not (tmp_path / "out/recorded").exists()


def test_a_gpu_is_not_claimed_for_checks_that_never_used_it(verify):
    run = verify(GDB, "--launcher=env", "--retries=1", "-k", "gpu/waves")
    assert (run.code, run.report["gpu"]) == (1, "none")
    assert (run.checks["gpu/waves"]["reason"], run.checks["gpu/waves"]["attempts"]) == (NO_SUPPORT, 1)


def test_a_gpu_that_the_gdb_lacks_is_not_its_failure(verify, fake_gdb):
    gdb = fake_gdb(before='case "$*" in *"set architecture"*) exec echo amdgcn:gfx90a ;; esac')
    wished = verify(gdb, "--launcher=env", "--gpu=gfx942")
    assert (wished.code, wished.report["provenance"]["gpu"]) == (4, {"launcher": ["env"]})
    assert "gfx942" in wished.report["error"]["message"]
    found = verify(gdb, "--launcher=env", "-k", "gpu/waves")
    assert (found.code, found.statuses) == (77, {"gpu/waves": "skipped"})
    assert "gfx906" in found.checks["gpu/waves"]["reason"]


def test_a_gpu_that_falls_sick_is_not_waited_for_again(verify, fake_gdb, tmp_path):
    sick = tmp_path / "sick"
    gdb = fake_gdb(before=f'case "$*" in *source*) exec touch {sick} ;; esac')
    launcher = f"""--launcher=sh -c '! test -e {sick} && exec "$@"' sh"""
    run = verify(gdb, launcher, "-k", "gpu/waves or gpu/kernel-breakpoint")
    assert (run.code, set(run.statuses.values()), run.report["gpu"]) == (4, {"error"}, "none")
    assert sorted(bool(check["transcript"]) for check in run.checks.values()) == [False, True]


def test_an_emulator_has_no_index(gdbproof):
    assert "cannot choose among" in gdbproof("verify", GDB, "--launcher=env", "--gpu=0").stderr


def test_a_named_scenario_that_was_skipped_is_no_pass(verify, fake_gdb, tmp_path):
    files = {
        "main.c": "int main(void) {}",
        "script.gdb": "print 1\n",
        "transcript.txt": "(gdb) print 1\n$1 = 1\n",
    }
    (tmp_path / "mine").mkdir()
    for name, text in files.items():
        (tmp_path / "mine" / name).write_text(text)
    options = [fake_gdb(), "--scenario=mine", "-k", "gpu-commands or mine"]
    assert verify(*options).code == 0
    (tmp_path / "mine/scenario.toml").write_text('needs = ["no-such-program"]')
    run = verify(*options)
    assert (run.code, run.statuses["binary/gpu-commands-exist"]) == (77, "passed")
    assert "mine was skipped: this testbed has no no-such-program" in run.report["error"]["message"]


def test_fail_fast_stops_at_a_failure_and_not_at_a_known_limit(verify, fake_gdb):
    run = verify(fake_gdb(), "--fail-fast", "-k", "lane-commands or disassembly[gfx906] or ordinary")
    assert (run.code, list(run.statuses.values())) == (1, ["known-limit", "failed"])


def test_an_accepted_failure_is_shown_and_fails_nothing(verify, fake_gdb, tmp_path):
    crash = 'case "$*" in *lanes*agents*) echo "Recursive internal problem."; kill -ABRT $$ ;; esac'
    options = [fake_gdb(before=crash), "--fail-fast", "-k", "lane-commands or ordinary"]
    run = verify(*options, "--accept=binary/lane-commands", "--accept=host/ordinary-program")
    assert (run.code, list(run.statuses.values())) == (0, ["accepted", "passed"])
    assert run.stdout.partition("\n")[0].endswith("1 passed, 1 accepted")
    assert "accepted: binary/lane-commands\n  GDB crashed" in run.stdout
    assert "host/ordinary-program passes, so --accept is not needed" in run.stderr
    for name in ("summary.txt", "report.html", "junit.xml"):
        assert "frame-without-cfa-rule.patch" in (tmp_path / "out" / name).read_text()
    assert verify(*options, "--accept=binary/lane").code == 1


def test_accept_takes_only_a_checks_id(gdbproof):
    result = gdbproof("verify", GDB, "--accept=core-file")
    assert (result.returncode, "such as gpu/core-file" in result.stderr) == (2, True)


@pytest.mark.parametrize(("version", "status"), [("15.1", "passed"), ("16.3", "failed")])
def test_only_gdb_15_may_answer_a_request_for_precise_memory_with_a_restriction(
    verify, fake_gdb, version, status
):
    before = f"""case "$*" in
    --version) exec echo "GNU gdb (GDB) {version}" ;;
    *starti*) exec echo "warning: amd-dbgapi: unable to enable GPU debugging due to a restriction error" ;;
    esac"""
    assert list(verify(fake_gdb(before=before), "-k", "memory-request").statuses.values()) == [status]
