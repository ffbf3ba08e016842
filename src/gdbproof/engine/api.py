"""The docker SDK's client for an engine: its address, its Docker context and TLS, and what failures mean."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import docker
import docker.errors
import docker.utils
import msgspec
import urllib3.exceptions

from gdbproof.engine.transport import Endpoint, EngineAdapter, is_frozen
from gdbproof.errors import BadInput, NotReady, root_cause
from gdbproof.support import localtools
from gdbproof.support.files import sha256

# Committing or importing a large layer is one silent request.
REQUEST_SECONDS = 900
# In one folder, so that any process of the run can find the log from the address.
EMBEDDED_SOCKET, EMBEDDED_LOG = "embedded.sock", "service.log"

_TLS_SETUP = "set DOCKER_TLS_VERIFY=1, and DOCKER_CERT_PATH to a folder with ca.pem, cert.pem and key.pem"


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


def connect(url: str, seconds: float | None = None) -> docker.APIClient:
    """`seconds` limits the wait for the engine's first response."""
    _check_address(url)
    if url.startswith("ssh:"):
        localtools.require({"ssh": "openssh-client"}, "to reach the engine")
    endpoint = find_endpoint(url)
    with engine_errors(url):
        # The SDK would ask /version, which Podman answers only after querying dpkg.
        response, body = endpoint.ping(seconds)
        if not (version := response.headers.get("Api-Version")):
            text = " ".join(body.decode(errors="replace").split())
            raise docker.errors.DockerException(f"HTTP {response.status} with no API version: {text}")
        # Given an ssh address, the SDK would log in with a transport of its own.
        address = "unix:///ssh" if url.startswith("ssh:") else url
        client = docker.APIClient(address, version=version, timeout=REQUEST_SECONDS)
    client.mount(client.base_url, EngineAdapter(endpoint))
    client.trust_env = False  # No proxy stands between gdbproof and its engine.
    return client


def find_endpoint(url: str) -> Endpoint:
    """With the docker command's TLS settings, but the engine's certificate is always verified."""
    if (folder := _certificates(url)) is None:
        return Endpoint(url)
    try:
        tls = ssl.create_default_context(cafile=folder / "ca.pem")
        tls.load_cert_chain(folder / "cert.pem", folder / "key.pem", password="")
    except OSError as error:
        raise NotReady(
            f"cannot use the TLS certificates in {folder}: {error.strerror}", hint=_TLS_SETUP
        ) from error
    return Endpoint(url, tls)


def _check_address(url: str) -> None:
    try:
        docker.utils.parse_host(url)
        parts = urlsplit(url)
        if (parts.scheme == "unix" and parts.path) or (
            parts.scheme in ("ssh", "tcp", "https") and parts.hostname
        ):
            return
    except (docker.errors.DockerException, ValueError):
        pass
    raise BadInput(
        f'"{url}" is not the address of an engine',
        hint="name unix:///PATH, ssh://[USER@]HOST[:PORT], tcp://HOST:PORT or embedded",
    )


def _certificates(url: str) -> Path | None:
    """The folder of the certificates for this engine, if it is reached over TLS."""
    if not url.startswith(("tcp:", "https:")):
        return None
    if (context := _context_of(url)) and context.certificates:
        return context.certificates
    if named := os.environ.get("DOCKER_CERT_PATH"):
        return Path(named).expanduser()
    return docker_folder() if url.startswith("https:") or os.environ.get("DOCKER_TLS_VERIFY") else None


def _context_of(url: str) -> Context | None:
    with suppress(BadInput):  # A broken context must not stop an engine that was named outright.
        if (context := current_context()) and context.url == url:
            return context
    return None


@contextmanager
def engine_errors(url: str) -> Iterator[None]:
    try:
        yield
    except docker.errors.APIError as error:
        raise NotReady(
            f"the container engine refused a request: {error.explanation}",
            hint="run `gdbproof doctor` to check the engine, the disk and the devices",
        ) from error
    except (docker.errors.DockerException, OSError, HTTPException, urllib3.exceptions.HTTPError) as error:
        if (
            isinstance(error, OSError)
            and error.errno
            and not isinstance(error, ConnectionError | ssl.SSLError)
        ):
            raise  # This machine's own files are at fault: its disk is full, say.
        raise _unreachable(url, root_cause(error)) from error


def _unreachable(url: str, cause: str) -> NotReady:
    problem = f"the container engine at {url} does not answer"
    hint = "start it and check that you may use it, or let gdbproof run its own: --engine embedded"
    if url.endswith(f"/{EMBEDDED_SOCKET}"):
        problem = "the embedded container engine does not answer"
        cause += _end_of_log(Path(url.removeprefix("unix://")).with_name(EMBEDDED_LOG))
        hint = (
            "run again; dmesg says if it was killed for memory, and `gdbproof clean --all` renews its storage"
        )
    elif is_frozen(url):
        hint = "restart the engine; its log, or dmesg on its machine, may say why it froze"
    elif "CERTIFICATE_VERIFY_FAILED" in cause:
        problem = f"the certificate of the container engine at {url} is not trusted"
        hint = f"use a name that the certificate lists; {_TLS_SETUP}"
    elif _certificates(url):
        # Under TLS 1.3 an engine refuses a client after the handshake, and may just hang up.
        problem = f"the TLS connection to the container engine at {url} failed"
        hint = f"check that the engine runs and accepts your certificate; {_TLS_SETUP}"
    elif url.startswith("tcp:"):
        hint = f"check the address, and that the engine runs; if it asks for TLS, {_TLS_SETUP}"
    elif url.startswith("ssh:"):
        hint = f"check that `ssh {url} docker version` works with no prompt"
    if context := _context_of(url):
        hint += f'; the address comes from the Docker context "{context.name}"'
    return NotReady(f"{problem}: {cause}", hint=hint)


def _end_of_log(log: Path) -> str:
    with suppress(OSError):
        lines = log.read_text(errors="replace").strip().splitlines()
        # A Go panic gives its cause first, and then every thread's stack.
        start = next(
            (n for n, line in enumerate(lines) if line.startswith(("panic:", "fatal error:", "SIG"))), -8
        )
        return "".join(f"\nits log: {line[:300]}" for line in lines[start:][:8]) or "\nits log is empty"
    return ""


def docker_folder() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or "~/.docker").expanduser()


def current_context() -> Context | None:
    """The Docker context that is selected; None for the default one. DOCKER_HOST overrides any.

    The SDK's ContextAPI finds no context where config.json is missing, as it is until one is first used.
    """
    name = os.environ.get("DOCKER_CONTEXT") or _configured_name()
    if name in ("", "default") or os.environ.get("DOCKER_HOST"):
        return None
    store, key = docker_folder() / "contexts", sha256(name.encode())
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
