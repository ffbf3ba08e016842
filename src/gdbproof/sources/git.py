"""Reading a local or remote git repository, without changing it."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.errors import BadInput, GdbproofError, NotReady
from gdbproof.support import localtools, progress
from gdbproof.support.archive import without_login
from gdbproof.support.download import ATTEMPTS, SILENCE_SECONDS, FetchFailed
from gdbproof.support.files import sha256
from gdbproof.support.machine import Completed, LocalMachine
from gdbproof.support.secrets import learn, mask

FETCH_SECONDS = 3600
BACKOFF_SECONDS = 2
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    # A server is silent while it counts objects, so git gets longer than a download does.
    "GIT_HTTP_LOW_SPEED_TIME": str(3 * SILENCE_SECONDS),
}


@dataclass(frozen=True)
class Repository:
    path: Path

    def attempt(self, *arguments: str) -> Completed:
        localtools.require({"git": "git"}, "to read a repository")
        return LocalMachine().run(
            ["git", "-C", str(self.path), *arguments], env=_ENVIRONMENT, timeout=FETCH_SECONDS
        )

    def git(self, *arguments: str) -> str:
        result = self.attempt(*arguments)
        if not result.ok:
            raise NotReady(
                f"git failed in {self.path}: {_error_line(result)}", hint="check the repository and the disk"
            )
        return result.output.strip()

    def commit(self, ref: str) -> str | None:
        result = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return result.output.split()[-1] if result.ok else None

    def require_commit(self, ref: str) -> str:
        if commit := self.commit(ref):
            return commit
        raise BadInput(
            f'{self.path} has no commit "{ref}"', hint="name a tag, a branch or a commit that it has"
        )

    def subject(self, commit: str) -> str:
        return self.git("log", "-1", "--no-show-signature", "--format=%s", commit, "--")

    def export(self, commit: str, tarball: Path) -> None:
        # The tarball is only ever unpacked again, so speed matters more than size.
        settings = ["-c", "tar.tar.gz.command=gzip -1cn", "-c", "core.autocrlf=false"]
        self.git(*settings, "archive", "--format=tar.gz", "--prefix=source/", f"--output={tarball}", commit)


def first_bad_commits(
    repository: Repository, good: str, bad: str, verdict: Callable[[str], str]
) -> list[str]:
    """Run git bisect in a temporary clone. `verdict` says whether a commit is good, bad or to skip.

    Returns the first bad commit or, if skipped commits hide it, all the candidates.
    """
    with tempfile.TemporaryDirectory(prefix="gdbproof-bisect-") as folder:
        clone = Repository(Path(folder))
        clone.git("clone", "--quiet", "--bare", "--shared", "--", str(repository.path), ".")
        result = clone.attempt("bisect", "start", "--no-checkout", bad, good, "--")
        while result.ok and result.output.startswith("Bisecting:"):
            commit = clone.require_commit("BISECT_HEAD")
            result = clone.attempt("bisect", verdict(commit), commit)
        if result.ok:
            return [clone.require_commit("refs/bisect/bad")]
    if candidates := re.findall(r"^[0-9a-f]{40,64}$", result.output, re.MULTILINE):
        return candidates
    raise BadInput(f"git cannot bisect: {result.output.strip()}", hint="choose another --good or --bad")


def is_url(location: str) -> bool:
    return not Path(location).exists() and bool(re.match(r"[^/]+:", location))


def shown(url: str) -> str:
    """The URL for a report, without the access token that CI systems put in it."""
    return mask(without_login(url)) if url.startswith("http") else re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", url)


def local_repository(location: str) -> Repository:
    repository = Repository(Path(location).resolve())
    found = repository.attempt("rev-parse", "--show-prefix")
    if not found.ok or found.output.strip():
        why = _error_line(found) if not found.ok else "it is a folder inside one"
        raise BadInput(
            f"{location} is not a git repository: {why}", hint="give --git a clone's top folder or a URL"
        )
    return repository


@contextmanager
def fetched(cache: Cache, url: str, ref: str) -> Iterator[tuple[Repository, str]]:
    """The cache's copy of a remote repository, and the commit that `ref` is there now."""
    name = f"git-{sha256(shown(url).encode())[:16]}"
    repository = Repository(cache.root / "git" / name)
    learn([url])
    with cache.lock(name, shown(url)):
        with progress.step(f"fetching {ref} from {shown(url)}"):
            try:
                commit = _fetch(repository, url, ref)
            except (FetchFailed, GdbproofError):
                if not _discard_if_corrupt(repository):
                    raise
                commit = _fetch(repository, url, ref)
        try:
            yield repository, commit
        except NotReady:
            _discard_if_corrupt(repository)
            raise


def _discard_if_corrupt(repository: Repository) -> bool:
    """Asked only after a failure, since a copy with the whole history takes minutes to check."""
    if repository.attempt("--git-dir=.", "fsck", "--no-dangling").ok:
        return False
    progress.warn("the cached copy of the repository is corrupt; it is removed")
    shutil.rmtree(repository.path)
    return True


def _fetch(repository: Repository, url: str, ref: str) -> str:
    repository.path.mkdir(parents=True, exist_ok=True)
    repository.git("init", "--quiet", "--bare")
    for stale in repository.path.rglob("*.lock"):  # Left by a fetch that was killed.
        stale.unlink()
    try:
        result = _git_fetch(repository, url, ref, depth=1)
        if result.ok:
            return repository.require_commit("FETCH_HEAD")
        if re.search(r"couldn't find remote ref|not our ref|unadvertised|invalid refspec", result.output):
            # A short commit id, or an expression such as main~3, needs the history.
            result = _git_fetch(repository, url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
    finally:
        (repository.path / "FETCH_HEAD").unlink(
            missing_ok=True
        )  # It has the URL, whose query may be a token.
    if not result.ok:
        raise FetchFailed(_error_line(result))
    if commit := repository.commit(ref):
        return commit
    raise BadInput(f'{shown(url)} has no commit "{ref}"', hint="name a tag, a branch or a commit that it has")


def _git_fetch(repository: Repository, url: str, *refspecs: str, depth: int = 2**31 - 1) -> Completed:
    """A server that is busy gets another try. The default depth is git's own for the whole history."""
    options = ["--quiet", "--force", f"--depth={depth}"]
    for attempt in range(1, ATTEMPTS + 1):
        result = repository.attempt("-c", "gc.auto=0", "fetch", *options, "--", url, *refspecs)
        if "dumb http" in result.output:  # It has no shallow fetch.
            options.pop()
        elif attempt < ATTEMPTS and re.search(r"(?:returned error:|HTTP) (?:429|5\d\d)\b", result.output):
            time.sleep(attempt * BACKOFF_SECONDS)
        else:
            break
    return result


def _error_line(result: Completed) -> str:
    return result.stopped or result.output.strip().partition("\n")[0].removeprefix("fatal: ")
