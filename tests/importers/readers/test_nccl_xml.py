import pytest

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.analysis.facts.wiring import switch_links
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.sources import open_data
from nvexplorer.support.errors import InputError
from tests.importers.printers import fixture

SWITCH = "0x068000"


def gpu(number, device, *links, tag="nvlink"):
    inner = "".join(f'<{tag} target="{target}" count="{count}" tclass="{kind}"/>' for target, count, kind in links)
    return f'<pci busid="b{number:02}" class="0x030200" device="{device}"><gpu dev="{number}">{inner}</gpu></pci>'


def system(*hosts, attributes=""):
    cpus = (f'<cpu host_hash="{n}" numaid="0" {attributes}>{"".join(host)}</cpu>' for n, host in enumerate(hosts))
    return f'<system version="1">{"".join(cpus)}</system>'


def test_a_dump_keeps_gpu_numbers_link_widths_and_stubs_to_gpus_outside_the_job():
    document = open_data(fixture("dump.xml"))
    topology = document.topology
    assert topology.gpus == ("gpu1", "gpu2", "gpu3")
    assert topology.device("gpu1").loose_ports == (1, 1, 1, 1)
    assert facts(topology).nvlinks_per_gpu == (12, 12, 12)
    types = {(link.a, link.b): (link.type, link.count) for link in topology.links}
    assert types["gpu1", "gpu2"] == ("nvlink3", 4)  # listed from both ends, counted once
    assert types["gpu2", "pcie0"] == ("pcie4-x4", 1)
    assert topology.link_types["pcie4-x4"].bytes_per_s == 31.5e9 / 4
    assert [(topology.device(nic).name, topology.device(nic).part) for nic in topology.of_kind(Kind.NIC)] == [
        ("mlx5_2", "nic-hdr")
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: f"cat > topo.xml <<END\n{text}END\n".replace('"', '\\"'),
        lambda text: '<?xml version="1.0" encoding="UTF-16"?>\n<!-- a <system> -- of mine -->' + text,
        lambda text: text.replace("\n", "\r\n# ").encode("utf-16"),
        lambda text: text.replace('="', "=“").replace('" ', "” "),
        lambda text: text.replace("<", "&lt;").replace(">", "&gt;"),
    ],
)
def test_what_surrounds_or_encodes_the_xml_changes_nothing(damage):
    assert open_data(damage(fixture("dump.xml"))).survey == open_data(fixture("dump.xml")).survey


@pytest.mark.parametrize(
    ("old", "new", "is_on"),
    [
        ('rank="0" gdr="1"', 'rank="0" gdr="0"', True),
        ('gdr="1"', 'gdr="0"', False),
        ("<net ", '<net gdr="0" ', False),
    ],
)
def test_gpudirect_is_off_if_every_gpu_or_every_nic_of_a_dump_lacks_it(old, new, is_on):
    document = open_data(fixture("dump.xml").replace(old, new))
    assert document.traffic.gpudirect_rdma is is_on
    assert any("no GPUDirect RDMA" in note for note in document.about.assumptions) is not is_on


def test_switches_are_the_distinct_targets_in_bus_order():
    links = [("s3", 4, SWITCH), ("s1", 5, SWITCH), ("s0", 4, SWITCH), ("s2", 5, SWITCH)]
    topology = open_data(system([gpu(n, "0x2330", *links) for n in range(8)])).topology
    assert sorted(switch_links(topology, "gpu7").items()) == [(f"nvswitch{n}", c) for n, c in enumerate((4, 5, 5, 4))]


def test_two_boards_get_the_trunks_that_no_dump_shows():
    gpus = [gpu(n, "0x1db8", *((f"s{n // 8}{chip}", 1, SWITCH) for chip in range(6))) for n in range(16)]
    known = facts(open_data(system(gpus)).topology)
    assert (known.switches, known.domain_gpus, known.bisection_bytes_per_s) == (12, 16, 48 * 25e9)


@pytest.mark.parametrize("targets", [lambda n: ["fffffff:ff:ff.0"], lambda n: [f"b{m:02}" for m in range(8) if m != n]])
def test_hidden_switches_become_an_assumption(targets):
    document = open_data(system([gpu(n, "0x2901", *((to, 18, SWITCH) for to in targets(n))) for n in range(8)]))
    assert facts(document.topology).nvlinks_per_gpu == (18,) * 8
    assert [found.value for found in document.assumptions if found.key == "switches"] == ["2"]


def test_a_dump_of_two_trays_has_two_hosts_on_one_fabric():
    tray = [gpu(n, "0x2941", ("ffff", 18, SWITCH)) for n in range(2)]
    topology = open_data(system(tray, tray)).topology
    assert (len(topology.hosts), facts(topology).domain_gpus, facts(topology).switches) == (2, 4, 18)


def test_links_to_a_power_cpu_and_xgmi_links_are_read():
    power = open_data(system([gpu(0, "0x1db1", ("c", 3, "0x068001"))], attributes='arch="ppc64"')).topology
    assert [(link.b, link.type, link.count) for link in power.links] == [("cpu0", "nvlink2-cpu", 3)]
    amd = open_data(system([gpu(n, "0x74a1", (f"b{1 - n:02}", 1, "0x120000"), tag="xgmi") for n in range(2)]))
    assert facts(amd.topology).gpu_bytes_per_s == (64e9, 64e9)


def test_a_link_to_the_gpu_itself_is_a_stub_and_not_a_loop():
    known = facts(open_data(system([gpu(n, "0x20b5", (f"b{n:02}", 12, "0x030200")) for n in range(2)])).topology)
    assert (known.fabric, known.nvlinks_per_gpu, known.domain_gpus) == ("unknown", (12, 12), 1)


def test_a_skeleton_gets_nvlink_only_when_its_gpu_is_known():
    text = system([f'<pci busid="{n}" class="0x030200"/>' for n in range(8)])
    unnamed, named = open_data(text), open_data(text, "h100")
    assert (facts(unnamed.topology).switches, facts(named.topology).switches) == (0, 4)
    wiring = [next(found.value for found in each.assumptions if found.key == "wiring") for each in (unnamed, named)]
    assert wiring == ["unknown", "dgx-h100"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (fixture("dump.xml")[:900], "cut off"),
        (fixture("dump.xml")[300:], "cut off"),
        (system(['<pci busid="1"/>']), "marked as a GPU"),
        (system([gpu(0, "0x2330", ("s", "many", SWITCH))]), "count"),
        (system([gpu(0, "0x2330", ("s", 999, SWITCH))]), "limit"),
        (system(["<pci>" * 40 + "</pci>" * 40]), "nested 32 deep"),
        (system(["<a/>" * 50_000]), "50,000 elements"),
        ('<!DOCTYPE s [<!ENTITY e "expanded">]>' + system([gpu(0, "&e;")]), "undefined entity"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_unusable_xml_is_refused_with_its_cause_and_the_setting(text, cause):
    with pytest.raises(InputError, match=f"{cause}.*NCCL_TOPO_DUMP_FILE"):
        open_data(text)
