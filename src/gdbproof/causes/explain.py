"""Reading a log for the known causes of failure, and for failures that have none."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO, Literal

from gdbproof.causes.catalogue import catalogue, finding, leads_to, root_cause_first
from gdbproof.causes.scan import LogLine, Search, is_mentioned, scan
from gdbproof.errors import BadInput
from gdbproof.results import Finding
from gdbproof.support.files import GIB, human_size

LOG_LIMIT = 2 * GIB
CHUNK = 256 * 1024
_Key = tuple[Literal["cause", "clue", "half", "error"], object]
_ANY_FAILURE: _Key = ("error", "any")


@dataclass(frozen=True)
class Explanation:
    findings: list[Finding]
    unexplained: LogLine | None
    """An error line that no known cause accounts for."""
    possible_causes: tuple[str, ...] = ()
    """If that line has several known causes, their ids."""

    @property
    def verdict(self) -> Literal["explained", "unknown", "no-failure-seen"]:
        if any(each.effect == "fatal" for each in self.findings):
            return "explained"
        return "unknown" if self.unexplained else "no-failure-seen"


def explain_text(text: str) -> list[Finding]:
    return _explain(_chunks(io.BytesIO(text.encode(errors="replace")))).findings


def lacks_disk_or_memory(output: str) -> bool:
    """Whether a command's output shows that the machine failed it, and not its input."""
    return any(finding.cause in ("build-oom", "disk-full") for finding in explain_text(output))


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
    for error in catalogue().error_lines.ambiguous:
        if line := log.found.get(("error", error.messages)):
            return Explanation(findings, line, error.causes)
    errors = filter(None, [log.found.get(_ANY_FAILURE), *failures_at_end(log.ending)])
    return Explanation(
        findings, next((each for each in errors if not _has_known_cause(each, findings)), None)
    )


@cache
def _searches() -> Mapping[_Key, Search]:
    errors = catalogue().error_lines
    searches = {_ANY_FAILURE: Search(errors.failure, errors.success)}
    searches |= {("error", each.messages): Search(each.messages, errors.success) for each in errors.ambiguous}
    for cause_id, cause in catalogue().causes.items():
        unless = cause.unless + (errors.success if cause.effect == "fatal" else ())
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
        if not any(
            (each == line or causes[cause_id].general) and leads_to(other, cause_id)
            for other, each in shown.items()
        )
    )


def _has_known_cause(error: LogLine, findings: Sequence[Finding]) -> bool:
    expected = [text for each in findings for text in catalogue().causes[each.cause].errors]
    searches = {**_searches(), ("cause", "found"): Search(expected)}
    return any(kind == "cause" for kind, _ in scan([error.line.encode()], searches).found)


def finding_text(finding: Finding) -> str:
    where = f"line {finding.line_number}: " if finding.line_number else ""
    return (
        f"{finding.cause} ({finding.effect}): {finding.summary}\n"
        f"  seen: {where}{finding.line}\n"
        f"  cure: {finding.remedy}"
    )


def explanation_text(explanation: Explanation) -> str:
    paragraphs = [finding_text(finding) for finding in explanation.findings]
    if error := explanation.unexplained:
        paragraphs.insert(0, _unexplained_text(error, explanation.possible_causes))
    elif explanation.verdict == "no-failure-seen":
        nothing_else = "No fatal cause and no error line. If the run did fail, its cause is unknown."
        degraded = any(each.effect == "degrades" for each in explanation.findings)
        paragraphs.append("No fatal cause was found." if degraded else nothing_else)
    return "\n\n".join(paragraphs)


def _unexplained_text(error: LogLine, possible_causes: Sequence[str]) -> str:
    seen = f"  seen: line {error.line_number}: {error.line}"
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


LINES_READ = 3
"""Not counting prompts. A failure is often followed by a line or two of advice or cleanup."""

_FAILURE = re.compile(
    r"""
      (?<![\w/.=-]) (?:
          errors? | fail(?:ed|ure|s)? | fatal | cannot | can't | could \s not | couldn't | unable \s to
        | denied | refused | not \s (?:found|permitted) | no \s such | invalid | timed \s out
        | abort(?:ed|ing) | killed | segmentation \s fault | bus \s error | illegal \s instruction
        | exit(?:ed)? \s (?:with \s)? (?:code|status):? \s 0*[1-9]\d*
      ) (?![\w/=-] | \.\w)
    | \b hipError[A-Z] | _STATUS_ERROR | (?:^|\s) (?-i: E: | ERRO\[ | \w+Error: )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NO_FAILURE = re.compile(
    r"""
      \b (?:0|no|without|expected) \s (?:\w+ \s)? (?:error|fail) | \b (?:errors?|fail\w*) \s? [:=] \s? 0 \b
    | (?:^|\s) (?:warning|note|W): | (?:^|\s) checking \s
    | received \s signal | Inferior \s .* killed | Backtrace \s stopped | <error \s reading   # GDB at work
    | (?:^|\s) (?: \d+ \s\s | \#\d+ \s (?:\s|0x) | \$\d+ \s = )   # its source lines, frames and values
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A prompt with what was typed at it, or a line with no words.
_PROMPT_OR_BLANK = re.compile(r"\W*$|\(\w*gdb\)|(\(\S+\) )?(\[[^]]*\]|\S*)[$#%]( |$)")


def failures_at_end(ending: Sequence[LogLine]) -> list[LogLine]:
    """Those of the last lines that report a failure, the earliest first."""
    output = [each for each in ending if not _PROMPT_OR_BLANK.match(each.line)]
    exit_codes = [printed for command, printed in pairwise(ending) if command.line.endswith("echo $?")]
    if output and output[-1] in exit_codes:
        return [] if output[-1].line == "0" else output[-1:]
    return [each for each in output[-LINES_READ:] if _reports_failure(each.line)]


def _reports_failure(line: str) -> bool:
    found = _FAILURE.search(line)
    return bool(found and not _NO_FAILURE.search(line) and not is_mentioned(line[: found.start()]))
