"""`gdbproof explain` on logs as people and CI systems save them."""

import gzip
import io
import json
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.causes import explain
from gdbproof.causes.explain import CHUNK, LOG_LIMIT, explain_file, explain_text, explain_users_log
from gdbproof.errors import BadInput

MESSAGE = "warning: AMD GPU driver's version 1.9 not supported (version must be >= 1.13 and < 2.0)"
SESSION = f"""\
(gdb) run
{MESSAGE}
warning: amd-dbgapi: unable to enable GPU debugging due to a restriction error
"""
SAVED = {
    "as printed": SESSION,
    "on Windows": "\ufeff" + SESSION.replace("\n", "\r\n").rstrip(),
    "from a web page": SESSION.replace(" ", "\u00a0 ").replace("'", "\u2019"),
    "in colour": re.sub(r"(\w{4,})", "\x1b[1;31m\\1\x1b[m\x1b[K", SESSION),
    "with links": SESSION.replace("GPU", "\x1b]8;;https://example.org\x1b\\GPU\x1b]8;;\x1b\\"),
    **{
        prefix: re.sub(r"(?m)^", prefix, SESSION)
        for prefix in (
            "2026-03-01T08:00:00.1234567Z ",
            "test\tRun checks\t2026-03-01T08:00:00.1234567Z ##[error]",
            "2026-03-01T08:00:00.123456Z 01O ",
            "section_start:1772352000:script\r\x1b[0K",
            "#9 41.20 ",
            "gpu-1  | ",
            " 12s ",
            "> ",
        )
    },
}


@pytest.mark.parametrize("log", SAVED.values(), ids=SAVED)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, log):
    (tmp_path / "log").write_bytes(log.encode())
    findings = explain_file(tmp_path / "log")
    assert [(each.cause, each.line_number) for each in findings] == [
        ("driver-version-unsupported", 2),
        ("restriction-error", 3),
    ]
    assert findings[0].line.isprintable()


def test_json_from_standard_input(gdbproof):
    result = gdbproof("explain", "-", "--json", stdin=SESSION)
    document = json.loads(result.stdout)
    first = document["findings"][0]
    assert (result.returncode, document["schema"], document["verdict"]) == (1, 1, "explained")
    assert (first["cause"], first["effect"], first["line"]) == (
        "driver-version-unsupported",
        "fatal",
        MESSAGE,
    )
    assert "kernel" in first["remedy"]


def test_text_from_a_file(gdbproof, tmp_path):
    (tmp_path / "a $löng [b]name").write_text(f"[bold]{MESSAGE}")
    heading, seen, cure = gdbproof("explain", "a $löng [b]name").stdout.splitlines()
    assert heading.startswith("driver-version-unsupported (fatal): ")
    assert seen == f"  seen: line 1: [bold]{MESSAGE}"
    assert cure.startswith("  cure: ")


def test_an_unknown_failure_is_called_unknown(gdbproof):
    log = "warning: Error disabling address space randomization: Success\ntop.c:9:1: error: stray '@'\n"
    assert gdbproof("explain", "-", stdin=log).stdout.startswith("unknown: ")
    document = json.loads(gdbproof("explain", "-", "--json", stdin=log).stdout)
    assert document["verdict"] == "unknown"
    assert document["unexplained"] == {"line": "top.c:9:1: error: stray '@'", "line_number": 2}
    assert [each["effect"] for each in document["findings"]] == ["harmless"]


def test_a_message_with_several_causes_says_so(gdbproof):
    text = gdbproof("explain", "-", stdin="Could not attach to process 77 (rc=-2)").stdout
    assert text.startswith("unknown: This message has several causes")
    assert "  maybe pre-vega-gpu: " in text


@pytest.mark.parametrize("after", [0, 3, 1000])
def test_a_failure_at_the_end_is_found_wherever_the_blocks_are_cut(after):
    log = b"." * (CHUNK - 9) + b"\nit was aborted\n" + b"$\n" * min(after, 5) + b" " * after
    assert explain_users_log(io.BytesIO(log), "log").unexplained.line_number == 2


@pytest.mark.parametrize("log", ["", "g++ -Werror=format -c error.c\nchecking for strerror... yes\n"])
def test_a_healthy_log(gdbproof, log):
    result = gdbproof("explain", "-", "--json", stdin=log)
    document = json.loads(result.stdout)
    assert (result.returncode, document["verdict"], document["findings"]) == (0, "no-failure-seen", [])


def test_a_message_counts_after_a_mere_mention_of_it():
    (finding,) = explain_text(f'+ echo "{MESSAGE}"\n{MESSAGE}')
    assert finding.line_number == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["absent", ".", "log.gz", "huge"])
def test_what_is_no_log_is_bad_input(gdbproof, tmp_path, name):
    (tmp_path / "log.gz").write_bytes(gzip.compress(SESSION.encode()))
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.write(SESSION.encode())
        sparse.truncate(LOG_LIMIT + 1)
    result = gdbproof("explain", name)
    assert result.returncode == 2
    assert "hint:" in result.stderr


def test_a_pipe_is_held_to_the_limit_too(monkeypatch):
    monkeypatch.setattr(explain, "LOG_LIMIT", CHUNK)
    with pytest.raises(BadInput, match="the limit for one log"):
        explain_users_log(io.BytesIO(b"y\n" * CHUNK), "standard input")


@pytest.mark.parametrize("before_the_cut", [0, 1, 12, 30, 55])
def test_a_message_that_a_block_cuts_is_found(before_the_cut):
    (finding,) = explain_text("first\n" + "." * (2 * CHUNK - before_the_cut - 6) + MESSAGE + "." * CHUNK)
    assert "AMD GPU driver's version 1.9 not supported" in finding.line
    assert (finding.line_number, len(finding.line) < 1000) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("separator", [b"\n", b" "])
def test_memory_does_not_grow_with_the_log(tmp_path, separator):
    line = b"compiling_one_of_a_great_many_files" * 3 + separator
    (tmp_path / "log").write_bytes(line * 150_000 + MESSAGE.encode())
    tracemalloc.start()
    try:
        (finding,) = explain_file(tmp_path / "log")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert finding.line_number == (150_001 if separator == b"\n" else 1)
    assert peak < (tmp_path / "log").stat().st_size / 2


NOISE = st.lists(
    st.binary(max_size=30) | st.sampled_from([b"\x1b[", b"\x1b]", b"\r", b"\n", b"error:", b'"'])
)


@given(NOISE, NOISE)
def test_no_bytes_around_a_line_hide_it(before, after):
    log = b"".join([b"." * 64, *before, f"\n{MESSAGE}\n".encode(), *after])
    (finding,) = explain_users_log(io.BytesIO(log), "log").findings
    assert finding.line == MESSAGE
