"""A Docker daemon and an sshd of the tests' own, on loopback."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmarks.registry import free_port, loopback_registry, server
from gdbproof.support import localtools


def make_certificates(folder):
    """An authority, and one certificate from it that serves both ends."""
    folder.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for arguments in (
        "-subj /CN=authority -keyout ca-key.pem -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=engine -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {arguments}".split(), cwd=folder, check=True, capture_output=True)
    return folder


@dataclass
class Docker:
    url: str
    socket: Path
    certificates: Path


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.fixture
def strange_certificates(tmp_path):
    localtools.require({"openssl": "openssl"}, "to test remote engines")
    return make_certificates(tmp_path / "strange")


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Debian's docker-registry, which takes the login ci:s3cret-word. Gives a repository's name."""
    (tmp_path / "htpasswd").write_text("ci:$2b$04$UqZnz72JMsn61ZtD82Q..Oa3HcUFP/dl7B1qioiVLyNtoCpsUD26K\n")
    monkeypatch.setenv("GDBPROOF_REGISTRY_LOGIN", "ci:s3cret-word")
    auth = {"htpasswd": {"realm": "test", "path": str(tmp_path / "htpasswd")}}
    with loopback_registry(tmp_path, auth=auth) as repository:
        yield repository


@pytest.fixture(scope="session")
def docker():
    if os.geteuid() != 0:
        pytest.skip("only root can start a Docker daemon")
    if Path("/sys/class/net/docker0").exists():
        pytest.skip("a second Docker daemon would remove the bridge of this machine's own")
    programs = {"dockerd": "docker.io", "containerd": "containerd", "openssl": "openssl"}
    localtools.require(programs, "to test remote engines")
    # Not pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="docker-", dir="/tmp") as name:
        folder, port = Path(name), free_port()
        certificates = make_certificates(folder / "certificates")
        (folder / "daemon.json").write_text(f'{{"deprecated-key-path": "{folder}/key.json"}}')
        # With mounts and a /run of its own, it leaves none behind and never finds the system's containerd.
        argv = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /run && exec "$@"', "sh"]
        argv += ["dockerd", "--bridge=none", "--iptables=false", "--ip-forward=false", "--tlsverify"]
        argv += [f"--{option}={folder / option}" for option in ("data-root", "exec-root", "pidfile")]
        argv += [f"--config-file={folder}/daemon.json", f"--tlscacert={certificates}/ca.pem"]
        argv += [f"--tlscert={certificates}/cert.pem", f"--tlskey={certificates}/key.pem"]
        argv += [f"--host=unix://{folder}/api.sock", f"--host=tcp://127.0.0.1:{port}"]
        with server(argv, port, folder / "log"):
            ask = ["docker", f"--host=unix://{folder}/api.sock", "version"]
            subprocess.run(ask, check=True, capture_output=True)  # It listens before it is ready.
            yield Docker(f"tcp://127.0.0.1:{port}", folder / "api.sock", certificates)


@pytest.fixture(scope="session")
def sshd(docker, tmp_path_factory):
    """A folder with an `ssh` that knows the hosts `engine`, `keyless`, `unknown` and `bare`."""
    localtools.require({"sshd": "openssh-server", "ssh": "openssh-client"}, "to test remote engines")
    folder, port = tmp_path_factory.mktemp("ssh"), free_port()
    for key in ("host", "user", "bare"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "authorized_keys").write_text(
        f'environment="DOCKER_HOST=unix://{docker.socket}" {(folder / "user.pub").read_text()}'
        f'environment="DOCKER_HOST=unix://{folder}/absent.sock" {(folder / "bare.pub").read_text()}'
    )
    (folder / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/authorized_keys
        AuthenticationMethods publickey
        PermitUserEnvironment DOCKER_HOST
        StrictModes no
        UsePAM yes
        PidFile none
    """)
    (folder / "ssh_config").write_text(f"""
        Host engine
            IdentityFile {folder}/user
        Host bare
            IdentityFile {folder}/bare
        Host keyless
            IdentityFile none
        Host unknown
            IdentityFile none
            UserKnownHostsFile /dev/null
        Host *
            HostName 127.0.0.1
            Port {port}
            User {getpass.getuser()}
            IdentitiesOnly yes
            UserKnownHostsFile {folder}/known_hosts
    """)
    # ssh finds its configuration through the password file, not through HOME.
    (folder / "ssh").write_text(
        f'#!/bin/sh\nexec {shlex.join([shutil.which("ssh"), "-F", f"{folder}/ssh_config"])} "$@"\n'
    )
    (folder / "ssh").chmod(0o755)
    Path("/run/sshd").mkdir(exist_ok=True)
    with server([shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config"], port, folder / "log"):
        yield folder


@pytest.fixture
def over_tls(docker, monkeypatch):
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(docker.certificates))
    return docker.url


@pytest.fixture
def over_ssh(sshd, monkeypatch):
    monkeypatch.setenv("PATH", str(sshd), prepend=os.pathsep)
    return "ssh://engine"
