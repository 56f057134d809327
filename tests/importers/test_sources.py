import base64
import io
import struct
import sys
import zlib

import pytest

from nvexplorer.document.files.systems import load_system
from nvexplorer.document.files.writing import dump_document
from nvexplorer.importers import sources
from nvexplorer.importers.readers import pictures
from nvexplorer.importers.sources import open_data, open_source
from nvexplorer.importers.this_machine import this_machine
from nvexplorer.support.errors import InputError
from tests.importers.printers import FIXTURES, fixture, log

SAVED = dump_document(load_system("rtx3090-pair"))


def png(packed):
    body = b"zTXtnvexplorer\0\0" + packed
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def svg(packed):
    return b'<svg><metadata id="nvexplorer-document">' + base64.b64encode(packed) + b"</metadata></svg>"


def test_a_source_is_a_system_a_file_or_standard_input(tmp_path, monkeypatch):
    assert len(open_source("dgx2").topology.gpus) == 16
    (tmp_path / "lab.png").write_text(fixture("bridges.txt"))  # the extension counts for nothing
    assert open_source(str(tmp_path / "lab.png")).title == "lab"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED)))
    assert open_source("-").title == "RTX 3090 pair"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("dgx-h10", "Did you mean dgx-h100"), ("absent.txt", "no file"), (str(FIXTURES), "Cannot read")],
)
def test_a_bad_source_gets_a_way_out(source, cause):
    with pytest.raises(InputError, match=cause):
        open_source(source)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(sources.MAX_INPUT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        open_source(str(tmp_path / "huge.txt"))


@pytest.mark.parametrize("picture", [png, svg])
def test_a_picture_gives_up_its_document_within_the_limit(picture, monkeypatch):
    assert open_data(picture(zlib.compress(SAVED))).title == "RTX 3090 pair"
    with pytest.raises(InputError, match="damaged"):
        open_data(picture(zlib.compress(SAVED)[:-9]))
    monkeypatch.setattr(pictures, "MAX_DOCUMENT_BYTES", 10**6)
    with pytest.raises(InputError, match="larger than the limit"):
        open_data(picture(zlib.compress(b" " * 2 * 10**6)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "holds no document"),
        (b"<svg/>", "holds no document"),
        (b" \n", "empty"),
        (b"[" * 100_000, "not recognised"),
        (log({8: 9.0}), "nvexplorer check"),
        (fixture("report.json"), "nvexplorer check"),
        ("GPU 0: NVIDIA H100 (UUID: GPU-1)", "not how they are linked"),
        ("GPU 0: NVIDIA H100\n Link 0: Replay Errors: 0\n", "counters"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_other_content_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        open_data(data)


@pytest.fixture
def fake_nvidia_smi(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-in is a script with a #! line")
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(body):
        (tmp_path / "nvidia-smi").write_text(f"#!{sys.executable}\nimport sys, time\n{body}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    return install


def test_this_machine_joins_the_matrix_and_the_gpus_names(fake_nvidia_smi):
    outputs = {"topo": fixture("bridges.txt"), "nvlink": "", "-L": "GPU 0: NVIDIA H100 NVL (UUID: GPU-1)"}
    fake_nvidia_smi(f"print({outputs!r}[sys.argv[1]])")
    document = this_machine()
    assert (document.title, document.topology.device("gpu3").part) == ("This machine", "h100-nvl")


@pytest.mark.parametrize("nvlinks", [0, 4])
def test_this_machine_without_topo_has_its_gpus_their_pcie_links_and_a_bridge(fake_nvidia_smi, nvlinks):
    name = "NVIDIA GeForce RTX 3090"
    far_ends = "".join(
        f"GPU {gpu}: {name} (UUID: GPU-{gpu})\r\n"
        + "".join(f"\t Link {port}: Remote Device 00000000:0{2 - gpu}:00.0: Link {port}\r\n" for port in range(nvlinks))
        for gpu in (0, 1)
    )
    table = f"0, {name}, 4, 16\r\n1, {name}, 3, 4\r\n"
    outputs = {"-R": far_ends, "--format=csv,noheader,nounits": table}
    fake_nvidia_smi(f"print({outputs!r}.get(sys.argv[2]) or sys.exit('ERROR: Option topo is not recognized.'))")
    document = this_machine()
    links = {(link.a, link.b): (link.type, link.count) for link in document.topology.links}
    assert links.pop(("gpu0", "gpu1"), (None, 0))[1] == nvlinks
    assert links == {("gpu0", "cpu0"): ("pcie4", 1), ("gpu1", "cpu0"): ("pcie3-x4", 1)}
    assert any("no `topo -m`" in note for note in document.about.assumptions)


def test_this_machine_says_plainly_what_went_wrong(fake_nvidia_smi):
    with pytest.raises(InputError, match="no nvidia-smi on this computer"):
        this_machine()
    fake_nvidia_smi("sys.exit('No driver is loaded.')")
    with pytest.raises(InputError, match="failed on this computer: No driver is loaded"):
        this_machine()
    fake_nvidia_smi("time.sleep(60)")
    with pytest.raises(InputError, match=r"did not answer within 0\.2 s"):
        this_machine(time_limit_s=0.2)
