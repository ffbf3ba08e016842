import pytest

from gdbproof.deb.templates import find_maintainer
from gdbproof.errors import BadInput


@pytest.fixture
def git_configuration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEBFULLNAME", raising=False)
    monkeypatch.delenv("DEBEMAIL", raising=False)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (tmp_path / "gitconfig").write_text("[user]\nname = Git User\nemail = git@example.org\n")
    return tmp_path / "gitconfig"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "Git User <git@example.org>"),
        ({"DEBFULLNAME": "Zoë O'$Test", "DEBEMAIL": "z@example.org"}, "Zoë O'$Test <z@example.org>"),
        ({"DEBEMAIL": "z@example.org"}, "Git User <z@example.org>"),
        ({"DEBEMAIL": "Zoë Test <z@example.org>"}, "Zoë Test <z@example.org>"),
    ],
)
def test_debian_variables_come_before_git(git_configuration, monkeypatch, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert find_maintainer() == expected


def test_nobody_is_made_up(git_configuration):
    git_configuration.write_text("")
    with pytest.raises(BadInput, match="is not known"):
        find_maintainer()


def test_a_name_cannot_add_a_field(git_configuration, monkeypatch):
    monkeypatch.setenv("DEBFULLNAME", "Test\nEssential: yes")
    with pytest.raises(BadInput, match="cannot be a maintainer's name"):
        find_maintainer()
