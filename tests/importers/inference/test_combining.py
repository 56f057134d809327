from dataclasses import replace

import pytest

from nvexplorer.analysis.facts.summary import facts
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.survey import Origin
from nvexplorer.hardware.parts import Kind
from nvexplorer.importers.pastes import read_paste
from nvexplorer.importers.sources import open_data
from tests.importers.nccl_printers import H100, amd_tables, copies, far_ends, info_log
from tests.importers.printers import log, matrix, table

DGX = load_system("dgx-h100")
MATRIX = matrix(DGX.topology)
LOG = info_log([tuple(range(16))], 8, "NVIDIA H200")
PCI_ONLY = "$ nvidia-smi topo -mp\n" + table("X PIX", "PIX X")


def pasted(*texts, document=None):
    steps = []
    for text in texts:
        paste = read_paste(text, beside=document, is_browsing=False)
        document = paste.machine
        steps.append(bool(paste.step))
    return document, steps


@pytest.mark.parametrize("texts", [(MATRIX, LOG), (LOG, MATRIX), (MATRIX + LOG,)])
def test_a_matrix_and_a_log_add_up_in_any_order(texts):
    document, steps = pasted(*texts)
    assert all(steps[1:])
    machine = facts(document.topology)
    assert (machine.gpus, machine.nics, document.topology.device("gpu9").part) == (16, 16, "h200")
    assert {"gpu", "wiring"}.isdisjoint(each.key for each in document.assumptions)
    assert len(document.traffic.jobs[0].rings[0]) == 16


def test_far_ends_give_the_switches_and_the_matrix_the_tree():
    document, _ = pasted(MATRIX, far_ends(H100, [[0x80] * 9 + [0x81] * 9] * 8), copies(8, lambda a, b: 370))
    assert (facts(document.topology).switches, facts(document.topology).nics) == (2, 8)
    assert set(document.survey.origins) == {Origin.MATRIX, Origin.FAR_ENDS, Origin.COPIES}
    assert len(document.measurements.copies) == 1


def test_topo_mp_gives_the_tree_that_an_nv_cell_hides():
    alone = open_data(PCI_ONLY)
    assert any((each.key, each.value) == ("wiring", "unknown") for each in alone.assumptions)
    with_links = "$ nvidia-smi topo -m\n" + table("X NV4", "NV4 X")
    for document in (pasted(with_links, PCI_ONLY)[0], open_data(PCI_ONLY + with_links)):
        assert facts(document.topology).nvlinks_per_gpu == (4, 4)
        assert document.topology.of_kind(Kind.PCIE_SWITCH) == ("pcie0",)


@pytest.mark.parametrize(
    "other", [MATRIX, amd_tables(8, lambda a, b: 15), far_ends("NVIDIA A100-SXM4-80GB", [[None] * 12] * 8), PCI_ONLY]
)
def test_a_text_of_the_same_kind_or_about_another_machine_opens_anew(other):
    assert pasted(MATRIX, other)[1] == [False, False]


def test_a_machine_that_was_drawn_keeps_its_wiring_and_takes_the_measurements():
    document, steps = pasted(info_log([(0, 2, 1, 3)]), document=replace(DGX, title="Mine"))
    assert (steps, document.title, document.topology) == ([True], "Mine", DGX.topology)
    assert document.traffic.jobs[0].rings == (("gpu0", "gpu2", "gpu1", "gpu3"),)


def test_an_open_log_of_one_vendor_does_not_name_the_gpu_of_another():
    runs = read_paste(log({2**30: 4000.0})).runs
    machine = read_paste(amd_tables(8, lambda a, b: 15), open_log=runs).machine
    assert machine.topology.part("gpu0").name == "Unnamed AMD GPU"


@pytest.mark.parametrize(("logged_gpus", "is_named"), [(2, True), (8, False)])
def test_only_a_log_that_fits_the_open_machine_names_its_gpus(logged_gpus, is_named):
    pair = open_data(table("X NV3", "NV3 X"))
    paste = read_paste(log({2**30: 9000.0}, gpus_a_host=logged_gpus), beside=pair, is_browsing=False)
    assert paste.runs
    assert (paste.machine is not None) == is_named
