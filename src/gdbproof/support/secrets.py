"""Masking passwords and tokens. Reports, logs, progress and errors all pass through `mask`."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

MASK = "***"
# Masking a shorter text wherever it occurs would garble ordinary words and numbers.
SHORTEST_PASSWORD = 4
SHORTEST_VALUE = 8

_SECRET_NAME = r"[A-Z0-9_]{0,40}(?:TOKEN|PASSW(?:OR)?D|SECRET|CREDENTIALS?|_KEY|_AUTH)[A-Z0-9_]{0,40}"
# A password that was not percent-encoded may have a / or an @ in it. Over ssh, a user's name is no token.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/:]{0,500}:(?![0-9]+/)\S{0,500}|(?<!ssh://)[^\s/]{1,500})(?=@)")
_QUERY = re.compile(r"(?i)([?&][\w-]{0,40}(?:token|password|secret|key|signature)=)([^\s&#'\"]+)")
_VARIABLE = re.compile(rf"(\b{_SECRET_NAME}=)([^\s'\"]+)")
_ENV_OPTION = re.compile(r"((?:^\s*|=)(?:--env|-e)[= ]+([^=]*)=)(.*)", re.DOTALL)

_known: set[str] = set()


def mask(text: str) -> str:
    """The text without the secrets that this run was given, or anything that has the form of one."""
    text = _USER_INFO.sub(MASK, text)
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    for pattern in (_QUERY, _VARIABLE):
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def mask_argument(word: str) -> str:
    """A word of the command line. Any variable that it gives the testbed may be a secret."""
    return mask(_ENV_OPTION.sub(rf"\1{MASK}", word))


def learn(words: Iterable[str]) -> None:
    """Remember the secrets in arguments or addresses, since a program may print one by itself."""
    for word in words:
        for user_info in _USER_INFO.findall(word):
            user, _, password = user_info.partition(":")
            _remember(password, SHORTEST_PASSWORD)
            _remember(user, 2 * SHORTEST_VALUE)  # A token can stand in the user's place.
        for _, value in (*_QUERY.findall(word), *_VARIABLE.findall(word)):
            _remember(value, SHORTEST_PASSWORD)
        learn_variables({name: value for _, name, value in _ENV_OPTION.findall(word)})


def learn_variables(variables: Mapping[str, str]) -> None:
    """Remember what the user put in the testbed's environment, apart from paths and short settings."""
    for name, value in variables.items():
        if re.fullmatch(_SECRET_NAME, name.upper()):
            _remember(value, SHORTEST_PASSWORD)
        elif not value.startswith("/"):
            _remember(value, SHORTEST_VALUE)


def _remember(secret: str, shortest: int) -> None:
    _known.update(form for form in (secret, unquote(secret)) if len(form) >= shortest)
