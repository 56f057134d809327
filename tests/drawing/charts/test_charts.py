import csv
import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from nvexplorer.document import edits
from nvexplorer.document.chart_choice import ChartChoice, ChartKind, MatrixMetric
from nvexplorer.document.files.systems import load_system
from nvexplorer.document.model import Document
from nvexplorer.drawing.charts import chart_of
from nvexplorer.drawing.charts.axes import Axis
from nvexplorer.drawing.charts.by_size import pinned_curve
from nvexplorer.drawing.charts.race import page_of_race, run_race
from nvexplorer.drawing.graphics.geometry import Box
from nvexplorer.drawing.graphics.shapes import Rect, Text, flattened
from nvexplorer.drawing.page.heading import body
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.engine.traffic import Algorithm, Collective, Job, Traffic
from nvexplorer.hardware.faults import fabric_links, fail_links
from nvexplorer.painting.fonts import style_for
from nvexplorer.support.errors import InputError

GB = 1e9
IDEAL_RING = Traffic(jobs=(Job(algorithm=Algorithm.RING),), ideal=True)
CHOICES = [ChartChoice(kind) for kind in ChartKind] + [
    ChartChoice(ChartKind.MATRIX, MatrixMetric.LABELS),
    ChartChoice(ChartKind.MATRIX, MatrixMetric.HOPS),
    ChartChoice(ChartKind.GENERATIONS, both_ways=True),
]


def running(system, traffic=IDEAL_RING):
    return replace(load_system(system), scenarios=(traffic,))


def hurt(document):
    """GPU 3 keeps 16 of its 18 links."""
    return replace(document, topology=fail_links(document.topology, fabric_links(document.topology, "gpu3")[0], 2))


def lines_of(document, kind=ChartKind.BANDWIDTH, **fields):
    return {line.name: line for line in chart_of(document, ChartChoice(kind, **fields)).lines}


def assert_legible(shapes, box, least_px):
    texts = [shape for shape in flattened(shapes) if isinstance(shape, Text) and shape.text]
    assert texts
    assert [text.text for text in texts if text.size < least_px - 1e-6 or not box.grown(0.5).encloses(text.box)] == []
    assert [(a.text, b.text) for a, b in combinations(texts, 2) if a.box.grown(-0.2).overlaps(b.box)] == []


@pytest.mark.parametrize("system", ["dgx1-v100", "dgx-h100", "dgx2", "gb200-nvl72", "pcie4-8", "h100-superpod"])
@pytest.mark.parametrize(
    ("box", "least_px"), [(body(SLIDE), 14), (Box(16, 2, 680, 170), 12), (Box(0, 0, 420, 300), 14)]
)
def test_no_text_of_any_chart_is_small_clipped_or_overlapped(system, box, least_px):
    for choice in CHOICES:
        assert_legible(chart_of(load_system(system), choice).shapes(box, style_for("dark", least_px)), box, least_px)


def test_many_jobs_pins_and_long_names_still_fit():
    jobs = tuple(Job(Collective.ALL_GATHER, name="A very long name " * 9, start_s=index / 1e3) for index in range(20))
    document = hurt(replace(running("dgx-h100", Traffic(jobs=jobs)), title="Long " * 100))
    pins = (pinned_curve(document, 0),) * 3
    for choice in (ChartChoice(ChartKind.LINK_LOAD), ChartChoice(ChartKind.TIME, pinned=pins)):
        for box in (body(SLIDE), Box(0, 0, 680, 170)):
            assert_legible(chart_of(document, choice).shapes(box, style_for("print", 12)), box, 12)


def test_bandwidth_shows_the_fault_the_healthy_machine_the_pin_and_the_bound():
    pin = pinned_curve(running("dgx-a100"), 0)
    lines = lines_of(hurt(running("dgx-h100")), pinned=(pin,))
    ring = next(line for name, line in lines.items() if name.startswith("Ring") and not line.dashed)
    assert ring.ys[-1] == pytest.approx(16 * 25 * GB)
    assert lines["Ring, healthy"].ys[-1] == pytest.approx(18 * 25 * GB)
    assert lines["Ring, DGX A100"].ys[-1] == pytest.approx(12 * 25 * GB)
    assert lines["Wiring's bound"].ys[-1] == pytest.approx(400 * GB * (2 * 7 / 8) / (1 + 1 / 8))


def test_link_load_follows_the_jobs():
    copies = (
        Job(Collective.COPY, 10**9, ranks=("gpu0", "gpu1")),
        Job(Collective.COPY, 10**9, ranks=("gpu2", "gpu3"), start_s=0.1),
    )
    document = running("dgx1-p100", Traffic(jobs=copies, ideal=True))  # 1 GB at 20 GB/s takes 50 ms
    chart = chart_of(document, ChartChoice(ChartKind.LINK_LOAD))
    busiest, mean = chart.lines
    assert busiest.xs == pytest.approx([0, 0.05, 0.1, 0.15])
    assert busiest.ys == pytest.approx([1, 0, 1, 1])
    assert mean.ys == pytest.approx([0.5, 0, 0.5, 0.5])
    assert [(band.group, band.start, round(band.end, 9)) for band in chart.bands] == [
        ("Job 1", 0, 0.05),
        ("Job 2", 0.1, 0.15),
    ]
    _, first, second = chart_of(document, ChartChoice(ChartKind.BUSIEST_LINKS)).rows()
    assert first[:3] + second[:2] == ["GPU 0", "GPU 1", "NVLink 1", "GPU 2", "GPU 3"]
    assert first[3:] == pytest.approx([1 / 3, 1, 20 * GB, 10**9])


def test_both_ways_doubles_links_but_not_memory():
    document = load_system("dgx-h100")
    lines = lines_of(document, ChartKind.GENERATIONS, both_ways=True)
    assert (lines["NVLink"].ys[3], lines["HBM"].ys[3], lines["PCIe"].ys[3]) == (900 * GB, 3350 * GB, 126 * GB)
    bars = chart_of(document, ChartChoice(ChartKind.LADDER, both_ways=True)).bars
    assert [bar.value / GB for bar in bars] == [3350, 900, 126, 100]
    header, first, *_ = chart_of(document, ChartChoice(ChartKind.LINK_TYPES, both_ways=True)).rows()
    assert (header[1], first[:2]) == ("Both ways (bytes/s)", ["NVLink 4", 50 * GB])
    assert chart_of(document, ChartChoice(ChartKind.MATRIX, both_ways=True)).rows()[1][:3] == ("GPU 0", None, 900 * GB)


def test_csv_keeps_a_name_as_text():
    document = edits.rename(load_system("rtx3090-pair"), "gpu0", '=1+1,"x"')
    rows = list(csv.reader(io.StringIO(chart_of(document, ChartChoice(ChartKind.MATRIX, MatrixMetric.LABELS)).csv())))
    assert rows[1] == ['\'=1+1,"x"', "X", "NV4"]


@pytest.mark.parametrize("kind", sorted(set(ChartKind) - {ChartKind.GENERATIONS, ChartKind.LINK_TYPES}))
def test_an_empty_machine_is_refused_with_a_way_out(kind):
    with pytest.raises(InputError, match=r"[Aa]dd"):
        chart_of(Document(), ChartChoice(kind))


def test_ticks_are_round_and_few_enough():
    assert Axis().ticks_in((0, 735), 5) == [0, 200, 400, 600]
    assert Axis(log=True).ticks_in((-5.2, 0.3), 3) == pytest.approx([1e-5, 1e-3, 1e-1])


def test_a_race_has_one_clock_and_one_scale():
    documents = [load_system("dgx1-v100"), load_system("dgx-h100")]  # 150 against 450 GB/s
    race = run_race(documents, IDEAL_RING)
    assert [row[3] for row in race.rows()[1:]] == pytest.approx([1, 3])
    assert race.heading.subtitle == "DGX H100 is 3× as fast as DGX-1 V100."
    page = race.page(style_for("dark"), SLIDE)
    assert page.duration_s == pytest.approx(2 * 7 / 8 * 2**30 / (150 * GB))
    assert page.panels[0].px_per_byte == page.panels[1].px_per_byte

    halfway_s = page.duration_s / 2
    assert [bool(panel.flow(halfway_s).rates.any()) for panel in page.panels] == [True, False]
    moving = page.moving(halfway_s)
    slow, fast = (shape.box.width for shape in moving if isinstance(shape, Rect) and shape.fill)
    assert fast / slow == pytest.approx((1 / 3) / (1 / 2))
    assert [shape.box.left > 960 for shape in moving if isinstance(shape, Text)] == [True]  # the winner's "Finished"


def test_dots_on_a_faster_link_go_faster():
    copy = Traffic(jobs=(Job(Collective.COPY),), ideal=True)
    page = page_of_race(
        run_race([load_system("dgx-h100"), load_system("hgx-b200")], copy), style_for("dark"), SLIDE, None
    )
    step_s, speeds = page.duration_s * 1e-5, []
    for panel in page.panels:
        diagram = panel.diagram(page.style, step_s)
        before, after = (diagram.dots(panel.flow(at_s))[0].points for at_s in (step_s, 2 * step_s))
        speeds.append(np.median(np.hypot(*(after - before).T)))
    assert speeds[1] / speeds[0] == pytest.approx(50 / 25, rel=0.03)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(("size", "least_px"), [(SLIDE, 14), ((1200, 520), 12)])
def test_a_race_is_legible(count, size, least_px):
    documents = [load_system(name) for name in ("pcie4-8", "dgx1-p100", "hgx-b200", "vera-rubin-nvl72")][:count]
    documents[0] = replace(documents[0], title="A long name " * 20)
    race, style = run_race(documents, Traffic()), style_for("light", least_px)
    page = race.page(style, size) if size == SLIDE else page_of_race(race, style, size, None)
    assert_legible([*page.fixed, *page.moving(page.duration_s)], Box(0, 0, *size), least_px)
    assert not any(a.viewport.overlaps(b.viewport) for a, b in combinations(page.panels, 2))


def test_a_race_that_cannot_run_names_the_machine():
    old, new, lone = map(load_system, ("dgx1-v100", "dgx-h100", "gh200"))
    with pytest.raises(InputError, match="On DGX-1 V100"):
        run_race([new, old], Traffic(jobs=(Job(algorithm=Algorithm.NVLS),)))
    for documents in ([new, lone], [lone, new]):
        with pytest.raises(InputError, match="GH200 has only one GPU"):
            run_race(documents, Traffic())
    with pytest.raises(InputError, match="2 to 4 machines"):
        run_race([new] * 5, Traffic())


def said(shapes):
    return " ".join(shape.text for shape in flattened(shapes) if isinstance(shape, Text))


def test_a_long_name_takes_two_lines_on_its_card_and_its_lane():
    name = "The lab's older DGX-1, second from the door"
    documents = [replace(load_system("dgx1-p100"), title=name), *map(load_system, ("dgx1-v100", "hgx-a100-4"))]
    page = page_of_race(run_race(documents, IDEAL_RING), style_for("dark", 18), SLIDE, None)
    assert said(page.fixed).count(name) == 2


def test_a_long_name_of_a_line_takes_two_lines():
    chart = chart_of(running("hgx-a100-4"), ChartChoice(ChartKind.BANDWIDTH))
    name = "Ring on the lab's older DGX-1, second from the door, last May"
    chart = replace(chart, lines=[replace(chart.lines[0], name=name), *chart.lines[1:]])
    assert name in said(chart.page(style_for("dark", 18), SLIDE).fixed)
