"""Finding tools' messages in a log of any size, in constant memory."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Generic, TypeVar

LONGEST_GAP = 300

# A colon folds to a tab, which `split` takes for a space and a pattern can still ask for.
_KEPT = {ord(":"): ord("\t"), ord("\n"): ord("\n"), ord("\r"): ord("\n")}
_KEPT |= {ord(character): ord(character.lower()) for character in string.ascii_letters + string.digits}
_FOLDING = bytes(_KEPT.get(byte, ord(" ")) for byte in range(256))


def fold(text: bytes) -> bytes:
    """The text's words and colons, each at its old offset."""
    return text.translate(_FOLDING)


def words_in(folded: bytes) -> list[bytes]:
    """Without digits, which leaves a log with far fewer words to look up."""
    return folded.translate(None, string.digits.encode()).split()


@dataclass(frozen=True)
class Message:
    """The pattern of a tool's message, such as `AMD GPU driver's version * not supported`.

    Only its words and colons count, in any case: quotes, no-break spaces and emoji differ by locale, version
    and mail program. A `*` is any part of the line; joined to a word, the rest of that word. `#` is a number.
    """

    text: str

    @staticmethod
    @cache
    def of(text: str) -> "Message":
        """Shared, so that each pattern is compiled once."""
        return Message(text)

    @cached_property
    def words(self) -> frozenset[bytes]:
        """The whole words that a text must have to hold this message."""
        return frozenset(words_in(" ".join(filter(str.isalnum, self._tokens)).encode()))

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        """Finds the message in folded text, in linear time."""
        first, *others = self._tokens
        stem = first.rstrip("*")
        # Looking behind only after the first word lets `re` skip ahead to that word.
        pattern = f"(?:{stem}(?<![a-z0-9]{stem}){_end_of(first)}"
        for previous, token in zip(self._tokens, others, strict=False):
            if token == "*":
                pattern += f")(?>[^\\n]{{0,{LONGEST_GAP}}}?"
            elif token == ":":
                pattern += " *+\\t"
            else:
                space = "(?<![a-z0-9])" if previous == "*" else "[ \\t]*+"
                pattern += space + ("[0-9]++" if token == "#" else token.rstrip("*")) + _end_of(token)
        return re.compile(f"{pattern})".encode())

    @cached_property
    def _tokens(self) -> list[str]:
        return re.findall(r"[a-z0-9]+\*?|[*:#]", self.text.lower())


def _end_of(word: str) -> str:
    return "[a-z0-9]*+" if word.endswith("*") else "(?![a-z0-9])"


CONTEXT = 400
"""How much of a line is read, and shown, on each side of a message."""
ENDING_LINES = 20
_OVERLAP = 16 * CONTEXT
Key = TypeVar("Key")

_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]{0,64}[@-~]|\][^\a\x1b\n]{0,400}(?:\a|\x1b\\)|\(B)")

# What stands before a message that is only quoted, and was not printed by its tool.
_MENTION = re.compile(
    r"""
      (?:^|\s) \d+ \s \| \s                                 # source under a compiler's diagnostic
    | (?:^|\s) \d+ (?:\t|\s\s) [^"]* [=(,] \s? " [^"]* $    # a string in source that GDB lists
    | \s -D \w+ =                                           # a compiler's command line
    | (?:^|[\s;(@]) (?:echo|printf|[ef]?grep|rg|sed|as_fn_error) \s+ [-"'$\\]
    | \b (?:_|\w*printf|f?puts|print|warning|error|fatal_error|AC_MSG_\w+|gdb_test\w*) \s? \( [\w\s,]* ["'\[]
    | << \s* " [^"]* $
    | (?:^|\s) (?:/\*|//) \s                                # a comment
    | (?:^|\s) (?:PASS|XFAIL|KFAIL): \s                     # the name of a test that went as expected
    """,
    re.VERBOSE,
)
# A line about a failure that its tool expects: configure's probes, and errors that make is told to ignore.
_EXPECTED = re.compile(
    rb"conftest|\(ignored\)|lsmod: (?:command )?not found|error: no input files"
    rb"|(?:unrecognized command.line option|unknown argument:?) \W{1,3}-(?:V|qversion|version)\b"
)
_PROBE = re.compile(rb"\nconfigure:[0-9]+: [^\n]*conftest")


@dataclass(frozen=True)
class LogLine:
    line: str
    line_number: int


@dataclass(frozen=True)
class Search:
    messages: Sequence[str]
    unless: Sequence[str] = ()
    """Messages that cancel what was found before them."""


@dataclass(frozen=True)
class Scan(Generic[Key]):
    found: Mapping[Key, LogLine]
    """For each search that found one of its messages, the first such line."""
    ending: Sequence[LogLine]
    """The log's last lines."""


@dataclass(frozen=True)
class _Block:
    text: bytes
    first_line_number: int
    start: int
    """What lies before this offset has been searched already, and is here as context."""


def scan(chunks: Iterable[bytes], searches: Mapping[Key, Search]) -> Scan[Key]:
    """Run all the searches in one pass.

    Looking for each message would be too slow. So each block is split into words once, and a message is
    looked for only if all its words are there.
    """
    messages = {
        text: Message.of(text) for each in searches.values() for text in (*each.messages, *each.unless)
    }
    vocabulary = frozenset(word for message in messages.values() for word in message.words)
    cancelling = {text for each in searches.values() for text in each.unless}
    found: dict[Key, LogLine] = {}
    previous = block = _Block(b"", 1, 0)
    for following in _blocks(chunks):
        previous, block = block, following
        folded = fold(block.text)
        words = vocabulary.intersection(words_in(folded))
        possible = {text: message for text, message in messages.items() if message.words <= words}
        cancelled_to = {
            text: end
            for text in cancelling & possible.keys()
            for _, end in _spans(possible[text], block.text, folded, block.start)
        }
        for key, search in searches.items():
            start = max((cancelled_to.get(text, 0) for text in search.unless), default=0)
            if start:
                found.pop(key, None)
            if key not in found and not possible.keys().isdisjoint(search.messages):
                candidates = (possible[text] for text in search.messages if text in possible)
                firsts = (
                    next(_spans(each, block.text, folded, start or block.start), None) for each in candidates
                )
                if span := min(filter(None, firsts), default=None):
                    found[key] = _log_line(block, *span)
    ending = [each for each in _last_lines(previous) if each.line_number < block.first_line_number]
    return Scan(found, [*ending, *_last_lines(block)][-ENDING_LINES:])


def is_mentioned(before: str) -> bool:
    """Whether a message with this text before it on its line is only quoted."""
    return bool(_MENTION.search(before))


def _blocks(chunks: Iterable[bytes]) -> Iterator[_Block]:
    """The chunks without terminal codes. A line that a chunk cuts is carried over to the next."""
    carried, line_number = b"", 1
    for chunk in chunks:
        text = _TERMINAL_CODE.sub(b"", carried + chunk)
        yield _Block(text, line_number, CONTEXT if len(carried) == _OVERLAP else 0)
        line_number += text.count(b"\n")
        carried = text[-_OVERLAP:].rpartition(b"\n")[2]


def _spans(message: Message, text: bytes, folded: bytes, start: int) -> Iterator[tuple[int, int]]:
    for begin, end in (match.span() for match in message.pattern.finditer(folded, start)):
        quoted = is_mentioned(_line_before(text, begin).decode(errors="replace"))
        if not (quoted or _EXPECTED.search(_line(text, begin, end)) or _is_in_probe(text, begin)):
            yield begin, end


def _is_in_probe(text: bytes, offset: int) -> bool:
    """In a config.log, a probe's output follows the numbered line with its command."""
    last_step = text.rfind(b"\nconfigure:", max(0, offset - _OVERLAP), offset + len(b"configure:"))
    return last_step >= 0 and bool(_PROBE.match(text, last_step))


def _line_before(text: bytes, offset: int) -> bytes:
    return text[max(0, offset - CONTEXT) : offset].rpartition(b"\n")[2].rpartition(b"\r")[2]


def _line(text: bytes, start: int, end: int) -> bytes:
    return _line_before(text, start) + text[start : end + CONTEXT].splitlines()[0]


def _log_line(block: _Block, start: int, end: int) -> LogLine:
    line_number = block.first_line_number + block.text.count(b"\n", 0, start)
    return LogLine(_printable(_line(block.text, start, end)), line_number)


def _last_lines(block: _Block) -> list[LogLine]:
    """As a terminal shows them: of a line that was overwritten, only the last text."""
    text = block.text.rstrip()
    lines = text.rsplit(b"\n", ENDING_LINES)[-ENDING_LINES:]
    first = block.first_line_number + text.count(b"\n") - len(lines) + 1
    shown = (line.rstrip().rpartition(b"\r")[2][-2 * CONTEXT :] for line in lines)
    return [
        LogLine(_printable(line.replace(b"\t", b"  ")), number)
        for number, line in enumerate(shown, first)
        if not _EXPECTED.search(line)
    ]


def _printable(line: bytes) -> str:
    return "".join(each if each.isprintable() else " " for each in line.decode(errors="replace")).strip()
