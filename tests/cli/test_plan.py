import json
import re
import shlex

import pytest

from nvexplorer.cli import main

GIB = 2**30
EXAMPLE = "--model llama3-70b --tp 8 --tokens 4096 --algorithm ring"


@pytest.fixture
def ask(capsys):
    def ask(line):
        assert main(["plan", *shlex.split(line), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def test_the_worked_example(ask):
    found = ask(f"dgx-h100 {EXAMPLE}")
    assert (found["activation_bytes"], found["tp_sent_bytes_per_gpu"]) == (64 * 2**20, 17.5 * GIB)
    assert (found["domain_gpus"], found["domain_memory_bytes"], found["gpu_gb_per_s"]) == (8, 8 * 81559 * 2**20, 450)
    assert found["fits"]
    assert found["step_range_us"][0] < found["step_us"] < found["step_range_us"][1]
    assert found["step_us"] == pytest.approx(found["compute_us"] + found["communication_us"])
    assert found["layouts"][0]["step_us"] == found["step_us"]
    assert found["healthy_step_us"] is None


def test_a_fault_is_shown_against_the_healthy_machine(ask, capsys):
    healthy, faulty = (ask(f"dgx-h100 {EXAMPLE} --top 0 {fault}") for fault in ("", "--fail nvswitch0"))
    assert faulty["step_us"] > faulty["healthy_step_us"] == healthy["step_us"]
    main(["plan", "dgx-h100", "--tp", "8", "--top", "0", "--fail", "nvswitch0"])
    assert re.search(r"Compared with healthy +\+\d.* %, from \d+ ms", capsys.readouterr().out)


def test_the_flags_of_training_make_the_layout_and_bind_the_search(ask):
    job = "dgx-h100 --model llama3-8b --mode training --batch 8"
    found = ask(f"{job} --pp 2 --cp 2 --dp 2 --vp 4 --fsdp --recompute-attention --top 2")
    assert [found[key] for key in ("cp", "vp", "fsdp", "recompute", "ranks")] == [2, 4, True, "attention", 8]
    assert [(other["fsdp"], other["recompute"]) for other in found["layouts"]] == [(True, "attention")] * 2
    whole, half = (ask(f"{job} --tp 8 --top 0 {flag}")["memory_bytes"] for flag in ("", "--half-gradients"))
    assert whole["gradients"] == 2 * half["gradients"] == 2 * whole["weights"]


def test_a_gpu_a_count_and_a_link_stand_for_a_machine(ask):
    made, built_in = ask(f"--gpu-model H100 --count 16 {EXAMPLE} --pp 2"), ask(f"dgx-h100 --nodes 2 {EXAMPLE} --pp 2")
    assert made["step_us"] == built_in["step_us"]
    assert ask(f"--gpu-model h100 --link pcie4 {EXAMPLE}")["tp_efficiency"] < made["tp_efficiency"] / 2


def test_an_old_gpu_runs_fp16_and_does_not_fit(ask):
    found = ask(f"dgx1-p100 {EXAMPLE}")
    assert (found["precision"], found["fits"], found["layouts"]) == ("fp16", False, [])


def test_with_no_degrees_the_best_layout_is_planned(ask):
    found = ask("gh200-quad --mode decode --batch 32 --tokens 8k --efficiency 80% --top 2")
    assert (found["tokens"], found["coherent_cpu_memory_bytes"], len(found["layouts"])) == (8192, 480e9, 2)
    assert found["layouts"][0].items() <= found.items()
    assert "80 %" in found["assumptions"][0]


def test_dp_is_what_the_expert_groups_need(ask):
    assert ask("dgx-h100 --model mixtral-8x7b --tp 2 --ep 8 --top 0")["dp"] == 4


def test_the_table_reads(capsys):
    assert main(["plan", *shlex.split("dgx-h100 --nodes 2 --tp 16 --algorithm ring")]) == 0
    text = capsys.readouterr().out
    for words in ("Estimated compute", "18.8 GiB per GPU", "TP 16 leaves the NVLink domain", "Fits: ", "Best layouts"):
        assert words in text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dgx-h100 --tp 3", "64 attention heads"),
        ("dgx-h100 --tp 8 --dp 2", "16 ranks"),
        ("dgx-h100 --tp 0 --ep 0", "TP must be"),
        ("dgx-h100 --model nothing.json", "no model or file"),
        ("dgx-h100 --mode sleep", "prefill, decode, training"),
        ("dgx-h100 --overlap 150%", "overlap"),
        ("dgx-h100 --tokens many", "--tokens"),
        ("dgx-h100 --top -1", "--top"),
        ("dgx-h100 --count 4", "leave out SOURCE"),
        ("dgx-h100 --vp 2", "Add --pp"),
        ("--tp 8", "Name a machine"),
        ("dgx1-p100", "No layout fits"),
    ],
)
def test_bad_input_is_named(capsys, line, cause):
    assert main(["plan", *shlex.split(line)]) == 2
    assert cause in capsys.readouterr().err
