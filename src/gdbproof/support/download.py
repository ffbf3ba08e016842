"""One file over HTTP, in bounded time and size."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import requests
import urllib3

from gdbproof.errors import BadInput, root_cause
from gdbproof.support import progress
from gdbproof.support.files import GIB, human_size

SIZE_LIMIT = GIB
SILENCE_SECONDS = 20
SLOWEST_PER_SECOND = 4096
ATTEMPTS = 3
LONGEST_RETRY_AFTER = 20


class FetchFailed(Exception):
    """This server cannot give the file now; another may."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), LONGEST_RETRY_AFTER)


def download(url: str, destination: Path) -> None:
    with (
        progress.step(f"downloading {url}") as step,
        _body(url, is_archive=True) as body,
        destination.open("wb") as file,
    ):
        _receive(url, body, file, step)


def read(url: str) -> bytes:
    """A small file, with no progress line."""
    content = BytesIO()
    with _body(url) as body:
        _receive(url, body, content, progress.Step(url))
    return content.getvalue()


@contextmanager
def _body(url: str, *, is_archive: bool = False) -> Iterator[urllib3.HTTPResponse]:
    # A server that is busy gets another try. One that is silent does not: the next origin is quicker.
    busy = (429, *range(500, 600))
    retry = _Retry(
        ATTEMPTS - 1, connect=0, read=0, backoff_factor=0.5, status_forcelist=busy, raise_on_status=False
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        headers = {"Accept-Encoding": "identity"}
        try:
            with session.get(url, stream=True, timeout=SILENCE_SECONDS, headers=headers) as response:
                if not response.ok:
                    status = response.status_code
                    raise FetchFailed(f"the server answered {status} {response.reason}", status)
                # A bot check or a captive portal, which must not be taken for a file with a wrong checksum.
                if is_archive and response.headers.get("Content-Type", "").startswith("text/html"):
                    raise FetchFailed("the server sent a web page in place of the file")
                yield response.raw
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            cause = root_cause(error)
            if "timed out" in cause:
                cause = f"the server was silent for {SILENCE_SECONDS} s"
            raise FetchFailed("the download was cut short" if "IncompleteRead" in cause else cause) from error


def _receive(url: str, body: urllib3.HTTPResponse, file: BinaryIO, step: progress.Step) -> None:
    announced = body.length_remaining or 0
    checked_at, checked_size = step.seconds, 0
    # read1 returns what has come, so a server that sends a byte now and then cannot hold the loop.
    while chunk := body.read1(1 << 16):
        file.write(chunk)
        step.show(human_size(file.tell()))
        if max(announced, file.tell()) > SIZE_LIMIT:
            limit = f"{human_size(SIZE_LIMIT)}, the limit for a source archive"
            raise BadInput(f"{url} is larger than {limit}", hint="check the recipe's origin")
        if (seconds := step.seconds - checked_at) > 3 * SILENCE_SECONDS:
            if file.tell() - checked_size < seconds * SLOWEST_PER_SECOND:
                raise FetchFailed(f"the download was slower than {human_size(SLOWEST_PER_SECOND)} a second")
            checked_at, checked_size = step.seconds, file.tell()
