"""An engine that cannot be reached gives the cause and a next step."""

import shutil
import socket

import pytest

from gdbproof.engine import api, find_engine
from gdbproof.errors import BadInput, NotReady

needs_engine = pytest.mark.engine


@pytest.fixture(autouse=True)
def no_tls_settings(monkeypatch):
    for name in ("DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
        monkeypatch.delenv(name, raising=False)


def refusal(url):
    with pytest.raises(NotReady) as caught:
        api.connect(url)
    return caught.value


@pytest.mark.parametrize(
    "url",
    ["docker", "ftp://127.0.0.1:1", "tcp://127.0.0.1", "tcp://127.0.0.1:x", "tcp://:1", "ssh://", "unix://"],
)
def test_a_malformed_address_is_bad_input(url):
    with pytest.raises(BadInput, match="is not the address of an engine"):
        api.connect(url)


def test_a_closed_port(closed_port):
    assert refusal(f"tcp://127.0.0.1:{closed_port}").message.endswith("does not answer: Connection refused")


@pytest.mark.slow
def test_missing_or_broken_certificates(tmp_path, monkeypatch, closed_port, strange_certificates):
    monkeypatch.setenv("DOCKER_CERT_PATH", str(tmp_path))
    assert f"certificates in {tmp_path}: No such file" in refusal(f"tcp://127.0.0.1:{closed_port}").message
    shutil.copy(strange_certificates / "ca-key.pem", strange_certificates / "key.pem")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(strange_certificates))
    assert "key values mismatch" in refusal(f"tcp://127.0.0.1:{closed_port}").message


@needs_engine
def test_an_engine_of_another_authority_is_never_trusted(docker, strange_certificates, monkeypatch):
    monkeypatch.setenv("DOCKER_CERT_PATH", str(strange_certificates))
    assert "is not trusted" in refusal(docker.url).message


@needs_engine
def test_a_name_that_the_certificate_lacks(over_tls):
    assert "not valid for 'localhost'" in refusal(over_tls.replace("127.0.0.1", "localhost")).message


@needs_engine
def test_a_client_of_another_authority(docker, strange_certificates, monkeypatch):
    shutil.copy(docker.certificates / "ca.pem", strange_certificates)
    monkeypatch.setenv("DOCKER_CERT_PATH", str(strange_certificates))
    assert "accepts your certificate" in refusal(docker.url).hint


@needs_engine
def test_tls_that_was_forgotten(docker):
    error = refusal(docker.url)
    assert "an HTTP request to an HTTPS server" in error.message
    assert "DOCKER_TLS_VERIFY=1" in error.hint


@needs_engine
def test_the_systems_authorities_do_not_replace_the_engines(over_tls, strange_certificates, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(strange_certificates / "ca.pem"))
    with api.connect(over_tls) as client:
        assert client.ping()


@needs_engine
@pytest.mark.parametrize(
    ("host", "cause"),
    [("keyless", "Permission denied"), ("unknown", "Host key verification failed"), ("bare", "absent.sock")],
)
def test_ssh_gives_its_reason(over_ssh, host, cause):
    error = refusal(f"ssh://{host}")
    assert cause in error.message
    assert f"ssh ssh://{host} docker version" in error.hint


@needs_engine
def test_ssh_to_a_dead_host(over_ssh, closed_port):
    assert "Connection refused" in refusal(f"ssh://engine:{closed_port}").message


@needs_engine
@pytest.mark.parametrize("address", ["tcp://127.0.0.1", "ssh://engine"])
def test_a_machine_that_never_answers(over_ssh, impatient, address):
    impatient()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "has been silent" in refusal(f"{address}:{silent.getsockname()[1]}").message


@needs_engine
def test_a_docker_context_brings_its_certificates(docker, add_context):
    shutil.copytree(docker.certificates, add_context("lab", docker.url))
    with api.connect(find_engine(None)) as client:
        assert client.ping()
