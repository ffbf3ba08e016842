"""The connection to an engine, and what its failures mean."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException

import docker
import docker.errors
import docker.utils
import urllib3.exceptions

from gdbproof.errors import NotReady

# Committing or importing a large layer is one silent request.
REQUEST_SECONDS = 900
GREETING_SECONDS = 15


def connect(url: str) -> docker.APIClient:
    """TLS is set up as for the docker command, by DOCKER_TLS_VERIFY and DOCKER_CERT_PATH."""
    with engine_errors(url):
        settings = docker.utils.kwargs_from_env({**os.environ, "DOCKER_HOST": url})
        if not url.startswith(("tcp:", "https:")):
            settings.pop("tls", None)
        api = docker.APIClient(**settings, timeout=GREETING_SECONDS, use_ssh_client=url.startswith("ssh:"))
        api.timeout = REQUEST_SECONDS
        return api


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
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise  # This machine's own files are at fault: its disk is full, say.
        raise NotReady(
            f"the container engine at {url} does not answer: {_root_cause(error)}",
            hint="start it and check that you may use it, or let gdbproof run its own: --engine embedded",
        ) from error


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return (isinstance(error, OSError) and error.strerror) or str(error) or type(error).__name__
