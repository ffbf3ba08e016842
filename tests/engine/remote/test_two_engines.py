import json

import pytest

pytestmark = pytest.mark.e2e


@pytest.mark.parametrize("transport", ["over_tls", "over_ssh"])
def test_a_gdb_built_on_podman_is_verified_on_docker(gdbproof, request, transport):
    built = json.loads(gdbproof("build", "gdb-16", "--no-verify", "--json").stdout)
    assert built["provenance"]["engine"].startswith("Podman")

    engine = request.getfixturevalue(transport)
    result = gdbproof("verify", "out/gdb-16/gdb-16.tar.gz", "--engine", engine, "--out", "second", "--json")
    assert result.returncode == 0, result.stdout
    report = json.loads(result.stdout)
    assert "Docker" in str(report["provenance"]["testbed"])
    passed = {check["level"] for check in report["checks"] if check["status"] == "passed"}
    assert passed >= {"binary", "code-object", "host"}
