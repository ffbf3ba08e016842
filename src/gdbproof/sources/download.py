"""One file over HTTP, in bounded time and size."""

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


class Unavailable(Exception):
    """This origin cannot give the source now; another may."""


def download(url: str, destination: Path) -> None:

    # A server that is busy gets another try. One that is silent does not: the next origin is quicker.
    retry = urllib3.Retry(
        ATTEMPTS - 1, connect=0, read=0, backoff_factor=0.5, status_forcelist=range(500, 600)
    )
    retry = retry.new(raise_on_status=False, respect_retry_after_header=False)
    with requests.Session() as session, progress.step(f"downloading {url.rpartition('/')[2]}") as step:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        headers = {"Accept-Encoding": "identity"}
        try:
            with session.get(url, stream=True, timeout=SILENCE_SECONDS, headers=headers) as response:
                if not response.ok:
                    raise Unavailable(f"the server answered {response.status_code} {response.reason}")
                with destination.open("wb") as file:
                    _receive(url, response.raw, file, step)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            cause = root_cause(error)
            if "timed out" in cause:
                cause = f"the server was silent for {SILENCE_SECONDS} s"
            raise Unavailable("the download was cut short" if "IncompleteRead" in cause else cause) from error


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
                raise Unavailable(f"the download was slower than {human_size(SLOWEST_PER_SECOND)} a second")
            checked_at, checked_size = step.seconds, file.tell()
