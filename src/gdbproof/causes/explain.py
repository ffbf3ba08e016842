"""Reading a log for the known causes of failure."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal

from gdbproof.causes.catalogue import catalogue, finding, leads_to, root_cause_first
from gdbproof.causes.scan import Sighting, scan
from gdbproof.errors import BadInput
from gdbproof.results import Finding
from gdbproof.support.files import GIB, human_size

LOG_LIMIT = 2 * GIB
CHUNK = 256 * 1024
_ANY_FAILURE = "unknown"


@dataclass(frozen=True)
class Explanation:
    findings: list[Finding]
    unexplained: Sighting | None
    """The first sign of a failure, if no fatal cause accounts for one."""

    @property
    def verdict(self) -> Literal["explained", "unknown", "no-failure-seen"]:
        if any(each.effect == "fatal" for each in self.findings):
            return "explained"
        return "unknown" if self.unexplained else "no-failure-seen"


def explain_text(text: str) -> list[Finding]:
    return _explain(_chunks(io.BytesIO(text.encode(errors="replace")))).findings


def explain_file(path: Path) -> list[Finding]:
    """The findings in one of gdbproof's own logs, whatever a program may have printed into it."""
    with path.open("rb") as stream:
        return _explain(_chunks(stream)).findings


def explain_users_log(stream: BinaryIO, name: str) -> Explanation:
    """Explain a file or pipe that may not be a log at all."""
    chunks = _within_limit(_chunks(stream), name)
    first = next(chunks, b"")
    # Only the start is tested: programs and terminals do leave the odd NUL in a real log.
    if b"\0" in first[:64]:
        raise BadInput(
            f"{name} is not UTF-8 text",
            hint="unpack or convert it first, as in `zcat build.log.gz | gdbproof explain -`; "
            "for a program, use `gdbproof inspect`",
        )
    return _explain(chain([first], chunks))


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK):
        yield chunk + stream.readline(CHUNK)


def _within_limit(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > LOG_LIMIT:
            raise BadInput(
                f"{name} is larger than {human_size(LOG_LIMIT)}, the limit for one log",
                hint="pass a part of it, with `head` or `tail`",
            )
        yield chunk


def _explain(chunks: Iterable[bytes]) -> Explanation:
    known = catalogue()
    wanted = {cause_id: cause.forms for cause_id, cause in known.causes.items()}
    clues = {f"{cause_id}?": cause.clues for cause_id, cause in known.causes.items()}
    seen = scan(chunks, wanted | clues | {_ANY_FAILURE: known.signs_of_failure})
    shown = {cause_id: seen[cause_id] for cause_id in wanted if cause_id in seen}
    for cause_id in wanted:
        if (clue := seen.get(f"{cause_id}?")) and any(leads_to(cause_id, symptom) for symptom in shown):
            shown.setdefault(cause_id, clue)
    findings = root_cause_first(
        finding(cause_id, sighting.line, sighting.line_number)
        for cause_id, sighting in shown.items()
        # One message has one cause: the most specific that fits it.
        if not any(each == sighting and leads_to(other, cause_id) for other, each in shown.items())
    )
    sign = seen.get(_ANY_FAILURE)
    explained = any(
        each.effect == "fatal" or (sign and each.line_number == sign.line_number) for each in findings
    )
    return Explanation(findings, None if explained else sign)


def finding_text(finding: Finding) -> str:
    place = f"line {finding.line_number}: " if finding.line_number else ""
    return (
        f"{finding.cause} ({finding.effect}): {finding.summary}\n"
        f"  seen: {place}{finding.line}\n"
        f"  cure: {finding.remedy}"
    )


def explanation_text(explanation: Explanation) -> str:
    paragraphs = [finding_text(finding) for finding in explanation.findings]
    if sign := explanation.unexplained:
        paragraphs.insert(
            0,
            "unknown: Something failed, and gdbproof does not know the cause.\n"
            f"  seen: line {sign.line_number}: {sign.line}\n"
            "  next: Read the log around this line. `gdbproof doctor` checks the machine.",
        )
    elif explanation.verdict == "no-failure-seen":
        paragraphs.append(
            "No fatal cause and no sign of a failure. If the run did fail, its cause is unknown."
        )
    return "\n\n".join(paragraphs)
