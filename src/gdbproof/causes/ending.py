"""Whether a log's last lines report a failure, in words that are too common to count anywhere else."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gdbproof.causes.scan import LogLine, is_mentioned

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
    exit_codes = [answer for command, answer in pairwise(ending) if command.line.endswith("echo $?")]
    if output and output[-1] in exit_codes:
        return [] if output[-1].line == "0" else output[-1:]
    return [each for each in output[-LINES_READ:] if _reports_failure(each.line)]


def _reports_failure(line: str) -> bool:
    found = _FAILURE.search(line)
    return bool(found and not _NO_FAILURE.search(line) and not is_mentioned(line[: found.start()]))
