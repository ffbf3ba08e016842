"""The debdiff's changelog entry, with the version and distribution that its upload needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from debian.changelog import Changelog
from debian.deb822 import Deb822

UNRELEASED = "UNRELEASED"
_TRAILER = re.compile(r"\n*^ -- ", re.MULTILINE)
_SECTION = re.compile(r"^  \[ (.+) \]$", re.MULTILINE)


@dataclass(frozen=True)
class Upload:
    """The distribution and the kind of an upload."""

    distribution: str = UNRELEASED
    stable_release: int | None = None
    """The number of the Debian release, for a stable update or a backport."""
    team: bool = False
    """The author belongs to the team that is the maintainer."""
    unreleased: bool = False
    """The entry stays open, though its version suits the distribution."""

    def version_after(self, version: str, *, by_uploader: bool) -> str:
        """As in the Developer's Reference: 16.3-2, the NMU 16.3-1.1, 16.3-1+deb13u1 or 18.1-3~bpo13+1."""
        stem = version.rstrip("0123456789")
        incremented = f"{stem}{int(version.removeprefix(stem) or 0) + 1}"
        if self.stable_release:
            mark = "~bpo{}+" if "-backports" in self.distribution else "+deb{}u"
            suffix = mark.format(self.stable_release)
            return incremented if stem.endswith(suffix) else f"{version}{suffix}1"
        if re.search(r"(~bpo\d+\+|\+deb\d+u)$", stem):
            return incremented
        if not by_uploader:
            return incremented if stem.endswith(".") else f"{version}.1"
        if stem.endswith("~exp"):
            return stem.removesuffix("~exp") if self.distribution == "unstable" else incremented
        # After an NMU too, the maintainer increments the first number of the revision.
        revision = re.fullmatch(r"(.*-)([0-9]+)[^-]*", version)
        return f"{revision[1]}{int(revision[2]) + 1}" if revision else incremented


def add_changes(
    text: str, control: str, changes: Sequence[str], upload: Upload, author: str, date: str
) -> str:
    """The changelog with these lines, in its UNRELEASED entry if it has one, or else in a new entry."""
    latest = Changelog(text, max_blocks=1)
    source = Deb822(control)
    by_uploader = author[author.rfind("<") :] in f"{source.get('Maintainer')} {source.get('Uploaders')}"
    team = "  * Team upload." if upload.team and not by_uploader else ""
    if latest.distributions == UNRELEASED:
        return _extend(text, team, changes, str(latest.author), author)
    version = upload.version_after(str(latest.version), by_uploader=by_uploader or upload.team)
    # Anyone may upload a backport, and it is no NMU.
    first = team or ("" if by_uploader or "~bpo" in version else "  * Non-maintainer upload.")
    entry = Changelog()
    entry.new_block(
        package=latest.package,
        version=version,
        distributions=UNRELEASED if upload.unreleased else upload.distribution,
        urgency="medium",
        author=author,
        date=date,
        changes=["", *filter(None, [first]), *changes, ""],
    )
    return f"{entry}\n{text}"


def _extend(text: str, first: str, changes: Sequence[str], signer: str, author: str) -> str:
    """As dch does, give each author a heading if the entry has several. The line `first` goes on top."""
    trailer = _TRAILER.search(text)
    assert trailer
    heading, _, body = text[: trailer.start()].partition("\n")
    body = body.strip("\n")
    signer, author = (person.partition(" <")[0] for person in (signer, author))
    sections = _SECTION.findall(body)
    added = "\n".join(changes)
    if not body.strip(" *"):
        body = added if signer == author else f"  [ {author} ]\n{added}"
    elif (sections or [signer])[-1] == author:
        body = f"{body}\n{added}"
    else:
        theirs = body if sections else f"  [ {signer} ]\n{body}"
        body = f"{theirs}\n\n  [ {author} ]\n{added}"
    if first and first not in body:
        body = f"{first}\n\n{body}" if body.startswith("  [") else f"{first}\n{body}"
    return f"{heading}\n\n{body}\n\n -- {text[trailer.end() :]}"
