"""Which GPU a run gets, with the checks on this machine and stand-in nodes."""

import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.choice import Unavailable, visible
from gdbproof.gpu.claim import claim_gpus
from gdbproof.gpu.hardware import claim_hardware
from gdbproof.gpu.passthrough import KEEP_GROUPS, OPTIONS, Passthrough, parse_options
from gdbproof.gpu.request import GpuRequest
from gdbproof.gpu.simulator import Simulator
from gdbproof.gpu.topology import NODES, Gpu, architecture, parse_node
from gdbproof.support.machine import LocalMachine
from gdbproof.testbed import provision


def claim(*gpus, **options):
    return claim_gpus(SimpleNamespace(foreign_cpu=None), GpuRequest(gpus=gpus, **options), None)


@pytest.mark.parametrize(
    ("version", "name"), [(90010, "gfx90a"), (90012, "gfx90c"), (90402, "gfx942"), (110501, "gfx1151")]
)
def test_architecture(version, name):
    assert architecture(version) == name


@given(
    st.lists(
        st.sampled_from(["simd_count", "capability", "gfx_target_version", " ", "\n", "9" * 15]) | st.text()
    )
)
def test_any_properties_can_be_read(pieces):
    gpu = parse_node(1, "".join(pieces))
    assert gpu is None or gpu.arch == "" or gpu.arch.startswith("gfx")


@given(st.text(alphabet="0123,GPU-ab²x "))
def test_a_listing_never_shows_a_gpu_twice(listing):
    shown = visible([Gpu(1, uuid="GPU-ab"), Gpu(2), Gpu(3)], {"ROCR_VISIBLE_DEVICES": listing})
    assert len(shown) == len(set(shown))


@pytest.mark.parametrize(
    ("wishes", "variables", "nodes", "indexes"),
    [
        ((), {}, [1], "0"),
        (("2",), {}, [3], "2"),
        (("gfx90a",), {}, [2], "1"),
        (("gfx906", "0"), {}, [3, 1], "2,0"),
        (("gfx906", "gfx906"), {}, [1, 3], "0,2"),
        ((), {"ROCR_VISIBLE_DEVICES": "2,1"}, [3], "2"),
        (("gfx906",), {"ROCR_VISIBLE_DEVICES": "1, 2"}, [3], "2"),
        ((), {"ROCR_VISIBLE_DEVICES": "GPU-0000000000ABC123"}, [2], "1"),
        ((), {"ROCR_VISIBLE_DEVICES": "gpu-00"}, [2], "1"),
        ((), {"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "1"}, [2], "1"),
    ],
)
def test_choice(three_gpus, monkeypatch, wishes, variables, nodes, indexes):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with claim(*wishes) as access:
        assert [gpu.node for gpu in access.gpus] == nodes
        assert access.env["ROCR_VISIBLE_DEVICES"] == indexes
        # What the checks' programs will then see is what was locked.
        everything = [Gpu(node) for node in (1, 2, 3)]
        assert [gpu.node for gpu in visible(everything, os.environ | access.env)] == nodes


def test_a_gpu_that_cannot_be_debugged_is_passed_over(stand_in):
    stand_in.add_gpu(100306, capability=0x80).add_gpu(110000).make_nodes()
    with claim() as access:
        assert [gpu.arch for gpu in access.gpus] == ["gfx1100"]
    with pytest.raises(NotReady, match="gfx1036 at node 1"), claim("0"):
        pass


def test_the_default_gpu_is_one_that_gdb_knows(stand_in):
    stand_in.add_gpu(100306).add_gpu(110000).make_nodes()
    for known, arch in ((["gfx906", "gfx1100"], "gfx1100"), ([], "gfx1036")):
        with claim_hardware(None, GpuRequest(), None, known) as access:
            assert [gpu.arch for gpu in access.gpus] == [arch]
    with (
        pytest.raises(Unavailable, match="lacks gfx1036 and gfx1100"),
        claim_hardware(None, GpuRequest(), None, ["gfx906"]),
    ):
        pass


def test_the_lock_covers_every_single_debugger_gpu(stand_in):
    for target in (90010, 100306, 110000, 90008, 90012, 90402):
        stand_in.add_gpu(target)
    stand_in.make_nodes()
    with claim("gfx1100"):
        assert stand_in.locked() == [1, 2, 3, 4]
    assert stand_in.locked() == []


def test_a_gpu_that_cannot_be_locked_gives_a_warning(three_gpus, capsys):
    (three_gpus.root / "dev/dri/renderD130").unlink()
    with claim("gfx90a"):
        assert three_gpus.locked() == [0, 1]
    assert "also reserves gfx906 at node 3" in capsys.readouterr().err


def test_precise_memory_needs_every_gpu_that_the_debugger_sees(three_gpus):
    def precise_memory():
        with claim("gfx90a") as access:
            return access.set_up(LocalMachine(), "/", None).devices[0].precise_memory

    assert precise_memory() is False
    for node in (1, 3):  # As the device cgroup hides them.
        three_gpus.write(f"{NODES}/{node}/properties", "")
    assert precise_memory() is True


def test_a_card_older_than_vega_stops_all_debugging(stand_in, monkeypatch):
    stand_in.add_gpu().add_gpu(80003, capability=0x2280).make_nodes()
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "0")
    with pytest.raises(NotReady, match="gfx803 at node 2 is older than Vega"), claim(require_gpu=True):
        pass


def test_a_gpu_without_pcie_atomics_is_passed_over(stand_in):
    stand_in.add_gpu().link(flags=13).add_gpu().link(flags=1).make_nodes()
    with claim() as access:
        assert [gpu.node for gpu in access.gpus] == [2]
    with pytest.raises(NotReady, match="no-pcie-atomics"), claim("0"):
        pass


NAVI_31, RAPHAEL = 0x744C, 0x164E


def withheld(stand_in):
    stand_in.add_gpu().write(f"{NODES}/1/properties", "")
    return stand_in


@pytest.mark.parametrize(
    ("machine", "named"),
    [
        (lambda stand_in: stand_in.add_gpu(), "gfx906 at node 1"),
        (lambda stand_in: stand_in.add_gpu(100306).add_gpu(110000), "gfx1100 at node 2"),
        (lambda stand_in: stand_in.add_card(RAPHAEL).add_card(NAVI_31), "the card 1002:744c"),
        (lambda stand_in: withheld(stand_in).add_card(NAVI_31), "the card 1002:744c"),
        (withheld, "the GPU at node 1"),
    ],
)
def test_a_card_out_of_reach_does_not_give_way_to_the_simulator(stand_in, machine, named):
    machine(stand_in)
    with pytest.raises(NotReady, match=f"{named} is out of reach") as refusal, claim():
        pass
    assert "--simulate" in refusal.value.hint
    with claim(simulate=("gfx906",)) as access:
        assert isinstance(access, Simulator)


@pytest.mark.parametrize(
    "machine",
    [
        lambda stand_in: stand_in.add_gpu(100306, device_id=RAPHAEL).add_card(RAPHAEL),
        lambda stand_in: stand_in.add_gpu(80003, capability=0x2280),
        lambda stand_in: withheld(stand_in).add_card(RAPHAEL),
    ],
)
def test_one_that_can_never_be_debugged_does(stand_in, machine):
    machine(stand_in)
    with claim() as access:
        assert isinstance(access, Simulator)


def test_wsl_is_named(stand_in):
    shutil.rmtree(stand_in.root / "sys")
    (stand_in.root / "dev").mkdir()
    (stand_in.root / "dev/dxg").symlink_to("/dev/null")
    with claim(no_simulate=True) as access:
        assert "/dev/dxg" in access.reason


def test_indexes_count_only_the_gpus_that_a_container_was_given(three_gpus):
    three_gpus.write(f"{NODES}/1/properties", "")
    (three_gpus.root / "dev/dri/renderD128").unlink()
    with claim("0") as access:
        assert (access.gpus[0].node, access.env) == (2, {"ROCR_VISIBLE_DEVICES": "0"})


@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [
        ("ROCR_VISIBLE_DEVICES", "", "hides"),
        ("ROCR_VISIBLE_DEVICES", "7,0", "hides"),
        ("HIP_VISIBLE_DEVICES", "-1", "hides"),
        ("HSA_OVERRIDE_GFX_VERSION", "10.3.0", "disguises"),
    ],
)
def test_a_hidden_gpu_is_a_skip_unless_it_is_required(three_gpus, monkeypatch, variable, value, reason):
    monkeypatch.setenv(variable, value)
    with claim(no_simulate=True) as access:
        assert f"{variable}={value} {reason}" in access.reason
    with pytest.raises(NotReady, match=reason), claim(require_gpu=True):
        pass


@pytest.mark.parametrize("wishes", [("3",), ("gfx1100",), ("0", "0"), ("gfx90a", "gfx90a")])
def test_a_gpu_that_is_not_there_is_named_beside_those_that_are(three_gpus, wishes):
    with pytest.raises(BadInput, match=r"0 \(gfx906\), 1 \(gfx90a\), 2"), claim(*wishes):
        pass
    with pytest.raises(NotReady), claim(*wishes, require_gpu=True):
        pass


def test_another_user_meets_the_lock(three_gpus):
    def is_free():
        # Through the working folder, as pytest's own folders are closed to other users.
        argv = ["flock", "--nonblock", "--conflict-exit-code=75", "renderD128", "true"]
        other = {"user": 65534, "group": 4128, "extra_groups": []}
        return {0: True, 75: False}[subprocess.run(argv, cwd=three_gpus.root / "dev/dri", **other).returncode]

    with claim("0"):
        assert not is_free()
    assert is_free()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gpus": ("-1",)}, "neither an index"),
        ({"gpus": ("0,1",)}, "neither an index"),
        ({"gpus": ("gfx906; id",)}, "neither an index"),
        ({"container_options": ("--privileged",)}, "never privileged"),
        ({"container_options": ("--privileged=true",)}, "never privileged"),
        ({"container_options": ("--cap-add all",)}, "never privileged"),
        ({"container_options": ("--network=host",)}, "does not take"),
        ({"container_options": ("--device",)}, "does not take"),
        ({"container_options": ("--ipc=host --privileged",)}, "does not take"),
        ({"container_options": ("--memory=lots",)}, "does not take"),
        ({"container_options": ("-e ROCR_VISIBLE_DEVICES=1",)}, "other indexes"),
        ({"container_options": ("--ipc=host",), "testbed": "host"}, "no container"),
    ],
)
def test_bad_requests_need_no_engine(options, message):
    with pytest.raises(BadInput, match=message):
        container = parse_options(options.get("container_options", ()))
        gpu = GpuRequest(gpus=options.get("gpus", ()), container=container)
        provision.TestbedRequest(testbed_name=options.get("testbed"), gpu=gpu)


@given(st.sampled_from([*OPTIONS, "-v", "--privileged", ""]), st.sampled_from("= "), st.text("/:=arw1-g\n é"))
def test_no_option_makes_the_testbed_privileged(name, joint, value):
    try:
        user = parse_options([name + joint + value])
    except BadInput:
        return
    config = Passthrough(user).host_config(["/dev/kfd"], [44])
    assert "privileged" not in config
    assert (config["cap_drop"], config["security_opt"][0]) == (["ALL"], "no-new-privileges")


def test_a_rootless_engine_keeps_groups_instead_of_adding_them():
    config = Passthrough(parse_options([]), rootless=True).host_config(["/dev/kfd"], [992])
    assert (config["group_add"], config["annotations"]) == ([], KEEP_GROUPS)
    assert "annotations" not in Passthrough(parse_options([]), rootless=True).host_config()


def test_cdi_takes_the_place_of_the_nodes():
    user = parse_options(["--device=amd.com/gpu=all"])
    config = Passthrough(user).host_config(["/dev/kfd", "/dev/dri/renderD128"], [992])
    assert (config["devices"], config["group_add"]) == ([], ["992"])
    assert config["device_requests"] == [{"Driver": "cdi", "DeviceIDs": ["amd.com/gpu=all"]}]
