"""Reading a log for the known causes of failure."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal

from gdbproof.causes.catalogue import catalogue, finding, leads_to, root_cause_first
from gdbproof.causes.ending import failures_at_end
from gdbproof.causes.scan import LogLine, Search, scan
from gdbproof.errors import BadInput
from gdbproof.results import Finding
from gdbproof.support.files import GIB, human_size

LOG_LIMIT = 2 * GIB
CHUNK = 256 * 1024
_Key = tuple[Literal["cause", "clue", "half", "sign"], object]
_ANY_FAILURE: _Key = ("sign", "any")


@dataclass(frozen=True)
class Explanation:
    findings: list[Finding]
    unexplained: LogLine | None
    """A sign of a failure, if no fatal cause accounts for one."""
    possible_causes: tuple[str, ...] = ()
    """If that sign has several known causes, their ids."""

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
    log = scan(chunks, _searches())
    findings = _findings(log.found)
    if any(each.effect == "fatal" for each in findings):
        return Explanation(findings, None)
    for sign in catalogue().signs.ambiguous:
        if line := log.found.get(("sign", sign.messages)):
            return Explanation(findings, line, sign.causes)
    signs = filter(None, [log.found.get(_ANY_FAILURE), *failures_at_end(log.ending)])
    return Explanation(findings, next((each for each in signs if not _has_known_cause(each)), None))


@cache
def _searches() -> Mapping[_Key, Search]:
    signs = catalogue().signs
    searches = {_ANY_FAILURE: Search(signs.failure, signs.success)}
    searches |= {("sign", each.messages): Search(each.messages, signs.success) for each in signs.ambiguous}
    for cause_id, cause in catalogue().causes.items():
        unless = cause.unless + (signs.success if cause.effect == "fatal" else ())
        searches["cause", cause_id] = Search(cause.messages, unless)
        searches["clue", cause_id] = Search(cause.clues, unless)
        searches |= {("half", text): Search([text], unless) for pair in cause.together for text in pair}
    return {key: search for key, search in searches.items() if search.messages}


def _findings(found: Mapping[_Key, LogLine]) -> list[Finding]:
    causes = catalogue().causes
    shown = {}
    for cause_id, cause in causes.items():
        pairs = (found.get(("half", first)) for first, second in cause.together if ("half", second) in found)
        if line := found.get(("cause", cause_id)) or next(filter(None, pairs), None):
            shown[cause_id] = line
    for cause_id in causes:
        if (clue := found.get(("clue", cause_id))) and any(leads_to(cause_id, symptom) for symptom in shown):
            shown.setdefault(cause_id, clue)
    return root_cause_first(
        finding(cause_id, line.line, line.line_number)
        for cause_id, line in shown.items()
        # One message has one cause: the most specific that fits it.
        if not any(each == line and leads_to(other, cause_id) for other, each in shown.items())
    )


def _has_known_cause(sign: LogLine) -> bool:
    return any(kind == "cause" for kind, _ in scan([sign.line.encode()], _searches()).found)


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
        paragraphs.insert(0, _unexplained_text(sign, explanation.possible_causes))
    elif explanation.verdict == "no-failure-seen":
        paragraphs.append(
            "No fatal cause and no sign of a failure. If the run did fail, its cause is unknown."
        )
    return "\n\n".join(paragraphs)


def _unexplained_text(sign: LogLine, possible_causes: Sequence[str]) -> str:
    seen = f"  seen: line {sign.line_number}: {sign.line}"
    if not possible_causes:
        heading = "unknown: Something failed, and gdbproof does not know the cause."
        return (
            f"{heading}\n{seen}\n  next: Read the log around this line. `gdbproof doctor` checks the machine."
        )
    return "\n".join(
        [
            "unknown: This message has several causes, and the log does not show which.",
            seen,
            *(f"  maybe {each}: {catalogue().causes[each].summary}" for each in possible_causes),
            "  next: Run `gdbproof doctor` on the same machine, or add the output of dmesg to the log.",
        ]
    )
