"""One file over HTTP, in bounded time and size."""

import time
from pathlib import Path

from gdbproof import progress
from gdbproof.errors import BadInput, root_cause
from gdbproof.files import GIB, human_size

SIZE_LIMIT = GIB
SILENCE_SECONDS = 20
TOTAL_SECONDS = 3600
ATTEMPTS = 3


class Unavailable(Exception):
    """This origin cannot give the source now; another may."""


def download(url: str, destination: Path) -> None:
    import requests
    from urllib3.util import Retry

    # A server that is busy gets another try. One that is silent does not: the next origin is quicker.
    retry = Retry(ATTEMPTS - 1, connect=0, read=0, backoff_factor=0.5, status_forcelist=range(500, 600))
    retry = retry.new(raise_on_status=False, respect_retry_after_header=False)
    with requests.Session() as session, progress.step(f"downloading {url.rpartition('/')[2]}") as step:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        deadline = time.monotonic() + TOTAL_SECONDS
        headers = {"Accept-Encoding": "identity"}
        try:
            with session.get(url, stream=True, timeout=SILENCE_SECONDS, headers=headers) as response:
                if not response.ok:
                    raise Unavailable(f"the server answered {response.status_code} {response.reason}")
                announced = response.raw.length_remaining or 0
                with destination.open("wb") as file:
                    for chunk in response.iter_content(1 << 14):
                        file.write(chunk)
                        step.show(human_size(file.tell()))
                        if max(announced, file.tell()) > SIZE_LIMIT:
                            limit = f"{human_size(SIZE_LIMIT)}, the limit for a source archive"
                            raise BadInput(f"{url} is larger than {limit}", hint="check the recipe's origin")
                        if time.monotonic() > deadline:
                            raise Unavailable(f"the download took more than {TOTAL_SECONDS} s")
        except requests.RequestException as error:
            cause = root_cause(error)
            stalled = f"the server was silent for {SILENCE_SECONDS} s"
            raise Unavailable(stalled if "timed out" in cause else cause) from error
