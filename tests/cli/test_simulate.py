import json
import shlex

import pytest

from nvexplorer.cli import main

GIB = 2**30


@pytest.fixture
def results(capsys):
    def ask(line, *more):
        assert main(["simulate", *shlex.split(line), *map(str, more), "--json"]) == 0
        return json.loads(capsys.readouterr().out)["results"]

    return ask


def test_a_result_for_each_size(results):
    found = results("dgx-a100 --ideal --collective All-Gather --size 1024,256MB,1GiB")
    assert [one["bytes"] for one in found] == [1024, 256_000_000, GIB]
    assert [one["busbw_gb_per_s"] for one in found] == pytest.approx([300] * 3)
    assert found[1]["time_us"] == pytest.approx(7 / 8 * 256e6 / 300e3)


def test_links_are_listed_one_by_one_and_a_failed_one_is_not(results):
    links = results("dgx-h100 --ideal --algorithm ring --fail gpu3:nvswitch0 --links")[0]["links"]
    assert len(links) == 2 * 143
    assert [link["bytes"] for link in links if link["source"] == "gpu3"] == pytest.approx([1.75 * GIB / 17] * 17)


def test_gpus_are_taken_from_each_node_and_ranks_from_the_whole_machine(results):
    assert results("dgx-h100 --nodes 3 --gpus 0-1,7")[0]["ranks"] == 9
    assert results("dgx-h100 --nodes 3 --ranks gpu0-gpu3,20")[0]["ranks"] == 5


def test_rank_order_reaches_a_forced_ring(results):
    steps = results("dgx-h100 --gpus 2-0 --single-ring --steps")[0]["steps"]
    assert [(move["source"], move["target"]) for move in steps[1]["transfers"]][:2] == [
        ("gpu2", "gpu1"),
        ("gpu1", "gpu0"),
    ]


def test_several_jobs(results):
    jobs = "--job 'ranks=0,1 name=\"KV cache\"' --job ranks=2,1 --job 'ranks=cpu0,gpu0 size=63MB after=1 start=1ms'"
    first, _, last = results(f"dgx-h100 --ideal --collective copy --size 450MB {jobs}")
    assert (first["job"], first["time_us"], first["slowdown"]) == ("KV cache", pytest.approx(2000), pytest.approx(2))
    assert (last["start_us"], last["time_us"]) == pytest.approx((3000, 1000))


def test_the_collision(results):
    assert [one["slowdown"] for one in results("dgx1-p100 --collide --ideal")] == pytest.approx([2, 2, 2])


def test_uneven_traffic_implies_an_all_to_all(results, tmp_path):
    (tmp_path / "matrix.csv").write_text("0;450MB\n1;0\n")
    assert results("dgx-h100 --ideal --gpus 0,1 --matrix", tmp_path / "matrix.csv")[0]["time_us"] == pytest.approx(1000)
    assert results("dgx-h100 --ideal --hot-gpu 3 --hot-factor 2")[0]["busbw_gb_per_s"] == pytest.approx(225)


@pytest.mark.parametrize("switch", ["--no-peer-access", "--no-gpudirect", "--no-pxn"])
def test_each_path_setting_can_cost_time(results, switch):
    line = "dgx-h100 --nodes 4 --oversubscription 2 --collective alltoall"
    assert results(f"{line} {switch}")[0]["time_us"] > 1.1 * results(line)[0]["time_us"]


def test_one_gpu_copies_from_its_host(results):
    assert results("gh200")[0]["collective"] == "copy"


def test_the_readable_form(capsys):
    assert main(["simulate", "dgx1-v100", "--ideal", "--steps", "--links"]) == 0
    printed = capsys.readouterr().out
    for words in ("Ring × 6", "150 GB/s", "Why", "Formula", "Other algorithms", "all-gather", "gpu0  gpu3"):
        assert words in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--gpus 0-8", "no GPU 8"),
        ("--gpus 0-999999999", "no GPU 999999999"),
        ("--gpus one", "0-3,7"),
        ("--ranks 0-999999999", "no device called 'gpu8'"),
        ("--size=-1", "not a size"),
        ("--size 1,048,576", "thousands"),
        ("--collective allsum", "all_reduce, all_gather"),
        ("--algorithm hierarchical", "several nodes"),
        ("--collective reduce --skew 1", "for an all-to-all"),
        ("--skew nan", "must be a number"),
        ("--start 5", "with a unit"),
        ("--job colour=red", "no key 'colour'"),
        ("--job '' --job after=2", "earlier"),
        ("--job 'name=\"a'", "not closed"),
        ("--collide --job ''", "cannot be combined"),
        ("--matrix missing.csv", "missing.csv"),
        ("--nodes 3 --steps", "at most 16"),
    ],
)
def test_bad_input_names_the_cause(capsys, options, message):
    assert main(["simulate", "dgx-h100", *shlex.split(options)]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


@pytest.mark.parametrize(
    ("options", "gb_per_s"),
    [
        ("dgx-h100 --nics 2 --nic efa", 2 * 50),
        ("hgx-b300 --nics 4", 4 * 100),  # its NICs are also its PCIe switches, so they stay, uncabled
        ("gb200-nvl72 --gpus 0-7 --nics 2", 2 * 2 * 50),  # two trays
    ],
)
def test_a_node_keeps_only_so_many_nics(results, options, gb_per_s):
    assert results(f"{options} --nodes 2 --algorithm ring --ideal")[0]["busbw_gb_per_s"] == pytest.approx(gb_per_s)


def test_more_nics_than_there_are_is_refused(capsys):
    assert main(["simulate", "dgx-h100", "--nodes", "2", "--nics", "9"]) == 2
    assert "keep from 1 to 8" in capsys.readouterr().err


def test_sharp_and_the_error_to_expect_are_in_the_json(results):
    (plain,), (sharp,) = results("dgx-h100 --nodes 4"), results("dgx-h100 --nodes 4 --sharp")
    assert sharp["time_us"] < 0.8 * plain["time_us"]
    assert [(one["trust"]["kind"], one["trust"]["applies"]) for one in (plain, sharp)] == [
        ("nodes, large", True),
        ("nodes, large", False),
    ]
