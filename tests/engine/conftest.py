import hashlib
import json

import pytest

from gdbproof.engine import transport


@pytest.fixture
def impatient(monkeypatch):
    """Ping after a moment's silence. Returns a function that also shortens the wait for the answer."""
    monkeypatch.setattr(transport, "SILENCE_SECONDS", 0.05)
    monkeypatch.setattr(transport, "_frozen", set())
    return lambda: monkeypatch.setattr(transport, "PING_SECONDS", 0.2)


@pytest.fixture
def add_context(tmp_path, monkeypatch):
    """Store and select a Docker context as the docker command does. Returns the path for its certificates."""
    folder = tmp_path / "docker"
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)

    def add(name, url):
        key = hashlib.sha256(name.encode()).hexdigest()
        (folder / "contexts/meta" / key).mkdir(parents=True)
        metadata = {"Name": name, "Metadata": {}, "Endpoints": {"docker": {"Host": url}}}
        (folder / "contexts/meta" / key / "meta.json").write_text(json.dumps(metadata))
        (folder / "config.json").write_text(json.dumps({"auths": {}, "currentContext": name}))
        return folder / "contexts/tls" / key / "docker"

    return add
