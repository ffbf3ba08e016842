"""The pattern of a tool's message, such as `AMD GPU driver's version * not supported`.

Only its words and colons count, in any case: quotes, no-break spaces and emoji differ by locale, version and
mail program. A `*` stands for a stretch of the line; joined to a word, it stands for the rest of that word.
A `#` stands for a number.
"""

import re
import string
from dataclasses import dataclass
from functools import cache, cached_property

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
