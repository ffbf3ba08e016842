"""Whether a log's last lines report a failure, in words that are too common to count anywhere else."""

import re
from collections.abc import Iterator, Sequence

from gdbproof.causes.scan import LogLine, is_mentioned

LINES_READ = 3
"""Of those that say something. A failure is often followed by a line or two of advice or tidying."""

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
    | (?:^|\s) (?:warning|note|W): | (?:^|\s) checking \s | \(ignored\)
    | received \s signal | Inferior \s .* killed | Backtrace \s stopped | <error \s reading   # GDB at work
    | (?:^|\s) (?: \d+ \s\s | [#$]\d+ \s )                       # its source lines, frames and values
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A prompt with what was typed at it, or a line with no words.
_SAYS_NOTHING = re.compile(r"\W*$|\(\w*gdb\)|(\(\S+\) )?(\[[^]]*\]|\S*)[$#%]( |$)")


def failures_at_end(ending: Sequence[LogLine]) -> Iterator[LogLine]:
    """Those of the last lines that report a failure, the earliest first."""
    spoken = [each for each in ending if not _SAYS_NOTHING.match(each.line)]
    if spoken and ending.index(spoken[-1]) and ending[ending.index(spoken[-1]) - 1].line.endswith("echo $?"):
        # The user asked for the exit code, which settles it.
        yield from (each for each in spoken[-1:] if each.line != "0")
        return
    for each in spoken[-LINES_READ:]:
        found = _FAILURE.search(each.line)
        if found and not _NO_FAILURE.search(each.line) and not is_mentioned(each.line[: found.start()]):
            yield each
