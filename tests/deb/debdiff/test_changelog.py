import pytest
from debian.changelog import Changelog

from gdbproof.deb.debdiff.changelog import Upload, add_changes

CONTROL = "Source: gdb\nMaintainer: Team <team@example.org>\nUploaders: Ann <ann@example.org>\n"
ANN, BOB = "Ann <ann@example.org>", "Bob <bob@example.org>"
DATE = "Mon, 06 Jan 2025 10:00:00 +0000"
SID, STABLE, BACKPORTS = Upload("unstable"), Upload("trixie", 13), Upload("trixie-backports", 13)


def changelog(version, distribution="unstable", body="  * Earlier."):
    return f"gdb ({version}) {distribution}; urgency=medium\n\n{body}\n\n -- {ANN}  {DATE}\n"


def changed(text, upload=SID, author=ANN):
    return list(Changelog(add_changes(text, CONTROL, ["  * New."], upload, author, DATE), strict=True))


@pytest.mark.parametrize(
    ("upload", "author", "version", "expected", "is_nmu"),
    [
        (SID, ANN, "17.2-1", "17.2-2", False),
        (SID, ANN, "17.2-1.1", "17.2-2", False),
        (SID, BOB, "17.2-1", "17.2-1.1", True),
        (SID, BOB, "17.2-1.9", "17.2-1.10", True),
        (SID, ANN, "18.1-1~exp1", "18.1-1", False),
        (Upload("experimental"), ANN, "18.1-1~exp1", "18.1-1~exp2", False),
        (STABLE, ANN, "16.3-1", "16.3-1+deb13u1", False),
        (STABLE, BOB, "16.3-1+deb13u1", "16.3-1+deb13u2", True),
        (BACKPORTS, ANN, "18.1-3", "18.1-3~bpo13+1", False),
        (BACKPORTS, BOB, "18.1-3~bpo13+1", "18.1-3~bpo13+2", False),
        (Upload(), BOB, "16.3-1+deb13u1", "16.3-1+deb13u2", True),
        (Upload(), ANN, "18.1-3~bpo13+1", "18.1-3~bpo13+2", False),
    ],
)
def test_the_version_suits_the_upload(upload, author, version, expected, is_nmu):
    entry, _ = changed(changelog(version), upload, author)
    assert (str(entry.version), entry.distributions) == (expected, upload.distribution)
    assert ("  * Non-maintainer upload." in entry.changes()) == is_nmu


@pytest.mark.parametrize(
    ("author", "body", "expected"),
    [
        (ANN, "  * Earlier.", "  * Earlier.\n  * New."),
        (ANN, "  *", "  * New."),
        (BOB, "  * Earlier.", "  [ Ann ]\n  * Earlier.\n\n  [ Bob ]\n  * New."),
        (ANN, "  [ Bob ]\n  * Earlier.", "  [ Bob ]\n  * Earlier.\n\n  [ Ann ]\n  * New."),
    ],
)
def test_an_unreleased_entry_is_extended(author, body, expected):
    released = changelog("17.2-1")
    text = f"{changelog('17.2-2', 'UNRELEASED', body)}\n{released}"
    result = add_changes(text, CONTROL, ["  * New."], SID, author, DATE)
    assert result == f"{changelog('17.2-2', 'UNRELEASED', expected)}\n{released}"


@pytest.mark.parametrize(("author", "first"), [(BOB, "  * Team upload."), (ANN, "  * New.")])
def test_a_team_upload_has_the_maintainers_version(author, first):
    entry, _ = changed(changelog("18.1-3"), Upload("unstable", team=True), author)
    assert (str(entry.version), entry.changes()[1]) == ("18.1-4", first)
    assert "  * Non-maintainer upload." not in entry.changes()


def test_a_team_upload_leads_an_open_entry_once():
    text = changelog("18.1-4", "UNRELEASED")
    for _ in range(2):
        text = add_changes(text, CONTROL, ["  * New."], Upload(team=True), BOB, DATE)
    assert text.count("Team upload") == 1
    assert "\n\n  * Team upload.\n\n  [ Ann ]\n" in text


def test_an_entry_left_open_has_the_version_of_its_suite():
    entry, _ = changed(changelog("16.3-1"), Upload("trixie", 13, unreleased=True))
    assert (str(entry.version), entry.distributions) == ("16.3-1+deb13u1", "UNRELEASED")
