"""The Salsa job's own script, in an unprivileged container with no engine, as a shared runner gives it."""

import json
import os
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gdbproof.engine import ContainerOptions

pytestmark = [pytest.mark.e2e, pytest.mark.engine]

PROJECT = Path(__file__).parents[2]
CHECKOUT = "/builds/team/gdb"
# Each leaves packages in $WORKING_DIR, as Salsa CI's build job does.
DEBIANS_GDB = "apt-get update && apt-get download gdb gdbserver"
OUR_GDB = r"""
mkdir -p /tmp/package/DEBIAN /tmp/package/usr/lib/gdb-amdgpu
tar -xzf /inputs/gdb.tar.gz --strip-components=1 -C /tmp/package/usr/lib/gdb-amdgpu
printf '%s\n' 'Package: gdb-amdgpu' 'Version: 1' 'Architecture: amd64' "Depends: $DEPENDS" \
    'Maintainer: Test <test@example.org>' 'Description: test' >/tmp/package/DEBIAN/control
dpkg-deb -Znone --build /tmp/package .
"""
WRITE_CHANGES = """
printf 'Format: 1.8\nDistribution: trixie\nFiles:\n' >gdb_1_amd64.changes
for deb in *.deb; do
    echo " $(md5sum <"$deb" | cut -c-32) $(stat -c%s "$deb") devel optional $deb" >>gdb_1_amd64.changes
done
"""


@pytest.fixture
def artifact(gdbproof, tmp_path):
    assert gdbproof("build", "gdb-16", "--no-verify").returncode == 0
    return tmp_path / "out/gdb-16"


def test_the_job_fails_debians_gdb_and_stops_waves_with_ours(
    gdbproof, workspace, tools_image, artifact, tmp_path
):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, PROJECT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    (job,) = yaml.safe_load(gdbproof("ci", "salsa").stdout).values()
    env = {
        "WORKING_DIR": f"{CHECKOUT}/debian/output",
        "GDBPROOF_SOURCE": f"/inputs/{wheel.name}",
        "DEPENDS": ", ".join(json.loads((artifact / "report.json").read_text())["provenance"]["depends"]),
        "DEBIAN_FRONTEND": "noninteractive",
        "PIP_CERT": "/inputs/certificates",
    } | {name: value for name, value in os.environ.items() if name == "PIP_INDEX_URL"}
    inputs = {
        wheel.name: wheel,
        "gdb.tar.gz": artifact / "gdb-16.tar.gz",
        "certificates": Path(ssl.get_default_verify_paths().cafile).read_bytes(),
    }
    with workspace.engine.container(tools_image, ContainerOptions(network=True, env=env)) as runner:

        def run_job(build):
            prepare = (
                f'rm -rf "$WORKING_DIR"; mkdir -p "$WORKING_DIR"; cd "$WORKING_DIR"\n{build}\n{WRITE_CHANGES}'
            )
            assert (built := runner.run(["sh", "-ec", prepare], timeout=600)).ok, built.output
            result = runner.run(
                ["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])], cwd=CHECKOUT, timeout=1800
            )
            print(result.output)
            runner.get(f"{CHECKOUT}/{job['artifacts']['paths'][0]}/report.json", tmp_path / "report.json")
            return result.exit_code, json.loads((tmp_path / "report.json").read_text())

        runner.put("/inputs", inputs)
        # Salsa CI's image has this script, which does nothing unless the pipeline names a repository.
        runner.run(["ln", "-s", "/bin/true", "/usr/local/bin/add_extra_repository.sh"])
        code, report = run_job(DEBIANS_GDB)
        assert (code, report["gpu"]) == (1, "none")
        code, report = run_job(OUR_GDB)
        assert (code, report["gpu"]) == (0, "emulated")
