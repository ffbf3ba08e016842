"""The connection to an engine, and what its failures mean."""

import os
import ssl
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
import docker.constants
import docker.errors
import docker.tls
import docker.utils
import requests
import urllib3.exceptions

from gdbproof.engine.ssh import SshAdapter
from gdbproof.errors import BadInput, NotReady, root_cause
from gdbproof.support import localtools

# Committing or importing a large layer is one silent request.
REQUEST_SECONDS = 900
GREETING_SECONDS = 15

_FRAME_HEADER = struct.Struct(">4xL")
_TLS_SETUP = "set DOCKER_TLS_VERIFY=1, and DOCKER_CERT_PATH to a folder with ca.pem, cert.pem and key.pem"


class _Client(docker.APIClient):
    def __init__(self, url: str) -> None:
        over_ssh = url.startswith("ssh:")
        # With a version given, the SDK sends nothing until the transport below is in place.
        super().__init__(
            "unix:///ssh" if over_ssh else url,
            version=docker.constants.DEFAULT_DOCKER_API_VERSION,
            timeout=GREETING_SECONDS,
            tls=_tls(url),
        )
        if over_ssh:
            localtools.require({"ssh": "openssh-client"}, "to reach the engine")
            self.mount("http+docker://", SshAdapter(url))
        # Else REQUESTS_CA_BUNDLE would take the place of the engine's own authority.
        self.trust_env = False
        self._version = self._greet()
        self.timeout = REQUEST_SECONDS

    def _greet(self) -> str:
        """The engine's API version. The SDK asks /version, which Podman answers only after querying dpkg."""
        answer = self.get(f"{self.base_url}/_ping", timeout=GREETING_SECONDS)
        if not (version := answer.headers.get("Api-Version")):
            said = " ".join(answer.text[:200].split())
            raise docker.errors.DockerException(f"HTTP {answer.status_code} with no API version: {said}")
        return version

    def _read_from_socket(self, response: requests.Response, stream: bool, **options: Any) -> Any:
        """The SDK reads a command's output from the bare socket, and so loses what came with the headers."""
        if not stream or options.get("tty"):
            return super()._read_from_socket(response, stream, **options)  # type: ignore[misc]
        self._disable_socket_timeout(self._get_raw_response_socket(response))  # type: ignore[attr-defined]
        return _frames(response)


def _frames(response: requests.Response) -> Iterator[bytes]:
    with closing(response):
        buffered = response.raw._fp.fp  # type: ignore[union-attr]
        while len(header := buffered.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
            yield buffered.read(*_FRAME_HEADER.unpack(header))


def connect(url: str) -> docker.APIClient:
    _check_address(url)
    with engine_errors(url):
        return _Client(url)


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


def _wants_tls(url: str) -> bool:
    asked = os.environ.get("DOCKER_TLS_VERIFY") or os.environ.get("DOCKER_CERT_PATH")
    return url.startswith("https:") or (url.startswith("tcp:") and bool(asked))


def _tls(url: str) -> docker.tls.TLSConfig | bool:
    """The docker command's variables and files, but the engine's certificate is always verified."""
    if not _wants_tls(url):
        return False
    folder = Path(os.environ.get("DOCKER_CERT_PATH") or "~/.docker").expanduser()
    authority, certificate, key = (str(folder / name) for name in ("ca.pem", "cert.pem", "key.pem"))
    try:
        context = ssl.create_default_context(cafile=authority)
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise NotReady(
            f"cannot use the TLS certificates in {folder}: {error.strerror}", hint=_TLS_SETUP
        ) from error
    return docker.tls.TLSConfig(client_cert=(certificate, key), ca_cert=authority, verify=True)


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
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        problem = f"the certificate of the container engine at {url} is not trusted"
        hint = f"use a name that the certificate lists; {_TLS_SETUP}"
    elif _wants_tls(url):
        # Under TLS 1.3 an engine refuses a client after the handshake, and may just hang up.
        problem = f"the TLS connection to the container engine at {url} failed"
        hint = f"check that the engine runs and accepts your certificate; {_TLS_SETUP}"
    elif url.startswith("tcp:"):
        hint = f"check the address, and that the engine runs; if it asks for TLS, {_TLS_SETUP}"
    elif url.startswith("ssh:"):
        hint = f"check that `ssh {url} docker version` works with no prompt"
    return NotReady(f"{problem}: {cause}", hint=hint)
