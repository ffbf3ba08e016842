"""The Docker context that `docker context use` or DOCKER_CONTEXT selects.

The SDK's ContextAPI finds no context where config.json is missing, as it is until one is first used.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from gdbproof.errors import BadInput
from gdbproof.support.files import sha256


@dataclass(frozen=True)
class Context:
    name: str
    url: str
    certificates: Path | None
    """The folder of its ca.pem, cert.pem and key.pem."""


class _Config(msgspec.Struct, rename="camel"):
    current_context: str = ""


class _Endpoint(msgspec.Struct, rename="pascal"):
    host: str = ""


class _Metadata(msgspec.Struct, rename="pascal"):
    endpoints: dict[str, _Endpoint]


def docker_folder() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or "~/.docker").expanduser()


def current_context() -> Context | None:
    """None for the default one. As for the docker command, DOCKER_HOST overrides any context."""
    name = os.environ.get("DOCKER_CONTEXT") or _configured_name()
    if name in ("", "default") or os.environ.get("DOCKER_HOST"):
        return None
    store, key = docker_folder() / "contexts", sha256(os.fsencode(name))
    try:
        metadata = msgspec.json.decode((store / "meta" / key / "meta.json").read_bytes(), type=_Metadata)
        url = metadata.endpoints["docker"].host
    except (OSError, KeyError, msgspec.DecodeError) as error:
        raise BadInput(
            f'the Docker context "{name}" is missing from {store}, or damaged',
            hint="choose one that `docker context ls` lists, or name an engine with --engine",
        ) from error
    certificates = store / "tls" / key / "docker"
    return Context(name, url, certificates if certificates.is_dir() else None)


def _configured_name() -> str:
    try:
        return msgspec.json.decode(
            (docker_folder() / "config.json").read_bytes(), type=_Config
        ).current_context
    except (OSError, RuntimeError, msgspec.DecodeError):  # RuntimeError: this user has no home.
        return ""
