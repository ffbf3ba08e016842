import pytest

from gdbproof.support.secrets import mask, mask_argument
from gdbproof.workspace import Workspace

SECRET = "hunter2-b7f3"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Get: http://me:pw@example.org/debian sid", "Get: http://***@example.org/debian sid"),
        ("https://token@example.org/a.git@v1", "https://***@example.org/a.git@v1"),
        ("tcp://me:p@s/s@example.org:2376", "tcp://***@example.org:2376"),
        ("https://example.org/a?private_token=abc&b=1", "https://example.org/a?private_token=***&b=1"),
        ("env CI_JOB_TOKEN=abc gdb", "env CI_JOB_TOKEN=*** gdb"),
        *(
            (text, text)
            for text in (
                "http://example.org:80/a.git@v1",
                "ssh://git@HOST/a",
                "next (token=3, key=4) at <f@plt>",
            )
        ),
    ],
)
def test_the_forms_of_a_secret(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("option", ["--container-option=--env=", "--env ", "--container-option=-e ", "-e="])
def test_any_variable_for_the_testbed_is_masked(option):
    assert mask_argument(f"{option}PIN=1 2") == f"{option}PIN=***"


def test_a_secret_that_arrives_in_two_pieces_is_not_logged(tmp_path):
    with Workspace(tmp_path).step("fetching", "fetch") as log:
        log.write("Get: http://me:pass")
        log.write("word@example.org/\nthe end")
    assert log.path.read_text() == "Get: http://***@example.org/\nthe end"


@pytest.mark.parametrize(
    ("options", "env"),
    [
        ([f"--engine=tcp://me:{SECRET}@127.0.0.1:1"], {}),
        ([], {"GDBPROOF_ENGINE": f"tcp://me:{SECRET}@127.0.0.1:1"}),
        ([f"--container-option=--env=PIN={SECRET}"], {}),
        (["--container-option", f"--env 1PIN={SECRET}"], {}),
        ([f"--mirror=ftp://me:{SECRET}@127.0.0.1:1"], {}),
        (["--git", f"http://oauth2:{SECRET}@127.0.0.1:1/gdb.git"], {}),
    ],
)
@pytest.mark.slow
def test_no_secret_is_printed_or_written(toy_source, options, env):
    toy_source.env |= env
    result = toy_source.run("build", toy_source.recipe, "--json", *options)
    written = [path.read_text() for path in toy_source.folder.glob("out/**/*") if path.is_file()]
    assert result.returncode in (2, 4)
    assert not any(SECRET in text for text in (result.stdout, result.stderr, *written))
