import difflib
import errno
import io
import os
import sys
from dataclasses import replace

import networkx as nx
import pytest

from nvexplorer.document import edits
from nvexplorer.document.files.graphml import dump_graphml
from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.files.storage import save_document, write_atomically
from nvexplorer.document.files.systems import load_system, systems
from nvexplorer.document.files.writing import dump_document
from nvexplorer.document.model import View
from nvexplorer.hardware import catalog
from nvexplorer.support.errors import InputError

H100 = load_system("dgx-h100")


@pytest.mark.parametrize("system", [system.id for system in systems() if system.id != "gb200-superpod"])
def test_every_system_reopens_as_it_was_saved(system):
    document = load_system(system)
    reopened = parse_document(dump_document(document))
    assert reopened.topology.content == document.topology.content
    assert replace(reopened, topology=document.topology) == document


def test_a_saved_machine_needs_no_catalog(monkeypatch):
    data = dump_document(H100)
    monkeypatch.setattr(catalog, "catalog", lambda: catalog.Catalog({}, {}))
    assert dump_document(parse_document(data)) == data


def test_one_change_is_one_line_of_the_file():
    before, after = (dump_document(d).decode().splitlines() for d in (H100, edits.fail(H100, links=[3])))
    assert [line for line in difflib.ndiff(before, after) if line[0] == "+"] == [
        '+     {"from": "gpu1", "to": "nvswitch3", "type": "nvlink4", "count": 4, "degraded": [0.0]},'
    ]


def test_the_order_of_edits_does_not_show():
    a, b = {"gpu0": (1, 2)}, {"gpu1": (3, 4)}
    assert len({dump_document(edits.move(H100, View.FABRIC, centres)) for centres in (a | b, b | a)}) == 1


def test_a_stale_name_is_not_saved():
    assert parse_document(dump_document(replace(H100, colours={"gpu99": "#000000"}))).colours == {}


def test_graphml_keeps_rates_and_labels():
    document = edits.rename(edits.fail(H100, links=[0]), "gpu0", "<b>&\x07")
    graph = nx.read_graphml(io.BytesIO(dump_graphml(document)))
    assert graph.nodes["gpu0"]["label"] == "<b>&\ufffd"
    edge = graph.edges["gpu0", "nvswitch0"]
    assert (edge["count"], edge["count_up"], edge["gb_per_s_each_way"]) == (4, 3, 75)


def test_a_file_that_another_program_holds_open_is_left_whole_and_named(tmp_path, monkeypatch):
    path = tmp_path / "mine.nvx"
    path.write_bytes(b"old")

    def refuse_as_windows_does(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "replace", refuse_as_windows_does)
    with pytest.raises(InputError, match=r"mine\.nvx: it is open in another program\. Close it"):
        save_document(H100, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("code", "message"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch, code, message):
    path = tmp_path / "mine.nvx"
    path.write_bytes(b"old")

    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match=message):
        save_document(H100, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_places_that_cannot_take_a_file(tmp_path):
    with pytest.raises(InputError, match="folder does not exist"):
        write_atomically(tmp_path / "absent" / "a.nvx", b"")
    with pytest.raises(InputError, match="is a folder"):
        write_atomically(tmp_path, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and modes")
def test_a_save_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.nvx", tmp_path / "link.nvx"
    real.touch(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)
