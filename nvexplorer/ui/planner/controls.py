"""The planner's inputs."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog, QSizePolicy, QWidget

from nvexplorer.analysis.planner.configs import open_model
from nvexplorer.analysis.planner.quick import Interconnect
from nvexplorer.document.planning.models import Model, presets
from nvexplorer.document.planning.workload import (
    MAX_BATCH,
    MAX_TFLOPS,
    MAX_TOKENS,
    Layout,
    Mode,
    Precision,
    Recompute,
    Workload,
)
from nvexplorer.engine.traffic import Algorithm
from nvexplorer.hardware.catalog import catalog
from nvexplorer.hardware.parts import Kind
from nvexplorer.hardware.topology import MAX_GPUS
from nvexplorer.support.errors import InputError
from nvexplorer.ui.files import Files
from nvexplorer.ui.kit.messages import tell
from nvexplorer.ui.kit.widgets import (
    AnyWidget,
    Choice,
    check_box,
    column,
    fold,
    framed,
    named,
    number_field,
    row,
    table,
    with_role,
)

_USUAL_TP = 8
_ROW_PX = 28
_RECOMPUTE_LABELS = {
    Recompute.NOTHING: "No recompute",
    Recompute.ATTENTION: "Recompute attention",
    Recompute.LAYERS: "Recompute layers",
}


class Quick(NamedTuple):
    """The arguments of `quick_machine`."""

    gpu: str = "h100"
    gpus: int = 8
    link: Interconnect = Interconnect.NVSWITCH


class Controls(QWidget):
    """`quick` is None while the plan is for the open machine."""

    changed = Signal()

    def __init__(self, files: Files) -> None:
        super().__init__()
        self.workload, self.degrees = Workload(presets()["llama3-70b"]), Layout(_USUAL_TP)
        self.quick: Quick | None = None
        self._files, self._last_quick = files, Quick()
        self._models = list(presets().values())
        self._putters: list[Callable[[], object]] = []  # each shows one field of the workload

        self._machine = self._choice(
            "Machine", self.use_gpu, "The open machine, or one made from a GPU, a count and a link"
        )
        self._count = _number(
            "GPU count", lambda n: self._change_quick(gpus=int(n)), 1, MAX_GPUS, suffix=" GPUs", step=8
        )
        self._link = self._choice("Link", lambda link: self._change_quick(link=link))
        self._quick_row = framed(row(self._count, self._link, gap=5))
        self._model = self._choice("Model", self._use_model)
        self._mode = self._choice("Mode", partial(self._set, "mode"))
        self._precision = self._choice("Precision", partial(self._set, "precision"), "Of the weights")
        self._tp = self._choice("TP", partial(self.set_degree, "tp"), "Tensor parallelism: GPUs that share each layer")
        self._ep = self._choice("EP", partial(self.set_degree, "ep"), "Expert parallelism: GPUs that share the experts")
        self._pp = _number("PP", partial(self.set_degree, "pp"), 1, MAX_GPUS, "PP ", tip="Pipeline stages")
        self._dp = _number("DP", partial(self.set_degree, "dp"), 1, MAX_GPUS, "DP ", tip="Data-parallel replicas")
        self._cp = _number(
            "CP", partial(self.set_degree, "cp"), 1, MAX_GPUS, "CP ", tip="GPUs that share each sequence"
        )
        self._vp = _number(
            "VP", partial(self.set_degree, "vp"), 1, MAX_GPUS, "VP ", tip="Chunks of layers on each GPU of a pipeline"
        )
        self._recompute = self._choice(
            "Recompute",
            lambda what: self._change_layout(recompute=what),
            "The activations that the backward pass recomputes",
        )
        self._fsdp = self._choice(
            "Sharding", lambda fsdp: self._change_layout(fsdp=fsdp), "Whether each replica holds all of its weights"
        )
        self._saving_row = framed(row(self._fsdp, self._recompute, gap=5))
        tokens = self._field("tokens", "Tokens", 1, MAX_TOKENS, suffix=" tokens", step=1024, tip="In each sequence")
        batch = self._field(
            "batch", "Batch", 1, MAX_BATCH, prefix="Batch ", tip="Sequences in a step, over all replicas"
        )
        self.setLayout(
            column(
                row(self._machine, self._model, gap=5),
                self._quick_row,
                row(self._mode, self._precision, gap=5),
                row(tokens, batch, gap=5),
                row(self._tp, self._pp, self._dp, gap=5),
                row(self._cp, self._ep, self._vp, gap=5),
                self._saving_row,
                self._more(),
                gap=5,
            )
        )
        self.setFocusProxy(self._machine)
        self._show()

    def take(self, workload: Workload, degrees: Layout) -> None:
        """A whole plan, for the open machine."""
        self._models += [] if workload.model in self._models else [workload.model]
        self.workload, self.degrees, self.quick = workload, degrees, None
        for put in self._putters:
            put()
        self._changed()

    def use_gpu(self, gpu: str | None) -> None:
        """None stands for the open machine."""
        self.quick = self._last_quick._replace(gpu=gpu) if gpu else None
        self._changed()

    def set_degree(self, name: str, degree: float) -> None:
        """After a change of another degree, DP is rounded up to a multiple that the expert groups need."""
        degrees = replace(self.degrees, **{name: int(degree)})
        multiple = degrees.least_dp if name != "dp" else 1
        self.set_degrees(replace(degrees, dp=min(math.ceil(degrees.dp / multiple) * multiple, MAX_GPUS)))

    def set_degrees(self, degrees: Layout) -> None:
        self.degrees = degrees
        self._changed()

    def suit(self, gpus: int) -> None:
        """Start over with plain TP on a machine that is too small for the degrees."""
        if self.degrees.gpus > gpus > 0:
            self.set_degrees(Layout(_at_most(min(gpus, _USUAL_TP), self.workload.model.tp_degrees)))

    def open_config(self, path: str) -> None:
        try:
            model = open_model(path)
        except InputError as error:
            tell(self, "Could not read this model.", str(error))
            self._show()
        else:
            self._models += [] if model in self._models else [model]
            self._use_model(model)

    def _more(self) -> QWidget:
        def switch(key: str, text: str) -> QWidget:
            box = check_box(text, getattr(self.workload, key), partial(self._set, key))
            self._putters.append(lambda: box.setChecked(getattr(self.workload, key)))
            return box

        efficiency = self._share(
            "efficiency", "Compute efficiency", 1, 5, "One share of peak FLOPS and memory bandwidth, for every kernel"
        )
        overlap = self._share("overlap", "Overlap", 0, 10, "The share of communication that may hide behind compute")
        micro_batch = self._field(
            "micro_batch", "Micro-batch", 0, MAX_BATCH, tip="Sequences that pass a layer together"
        )
        peak = self._field("tflops", "Peak TFLOPS", 0, MAX_TFLOPS, step=50, tip="Dense, for one GPU")
        micro_batch.setSpecialValueText("Auto")
        peak.setSpecialValueText("From the catalog")
        algorithm = self._choice("All-reduce algorithm", partial(self._set, "algorithm"))
        algorithm.offer({option: option.label for option in Algorithm}, self.workload.algorithm)
        self._putters.append(lambda: algorithm.setCurrentIndex(list(Algorithm).index(self.workload.algorithm)))
        rows: list[tuple[str, QWidget]] = [("Efficiency", efficiency), ("Overlap", overlap)]
        rows += [("Micro-batch", micro_batch), ("All-reduce", algorithm), ("Peak TFLOPS", peak)]
        self._training = framed(
            column(switch("fp32_gradients", "FP32 gradients"), switch("shard_optimiser", "Shard the optimiser"))
        )
        return fold(
            "Efficiency and more", set(), table(rows), switch("ideal", "Ideal links, no latency"), self._training
        )

    def _choice(self, name: str, on_pick: Any, tip: str = "") -> Choice:
        return _sharing_a_row(Choice(name, on_pick, tip, compact=True))

    def _field(self, key: str, name: str, least: int, most: int, **look: Any) -> QDoubleSpinBox:
        field = _number(name, lambda n: self._set(key, int(n)), least, most, **look)
        _put(field, getattr(self.workload, key))
        self._putters.append(lambda: _put(field, getattr(self.workload, key)))
        return field

    def _share(self, key: str, name: str, least: int, step: int, tip: str) -> QDoubleSpinBox:
        """In per cent. The place below the least stands for the fitted shares."""
        field = _number(
            name, lambda n: self._set(key, n / 100 if n >= least else None), least - 1, 100, "", " %", step, tip
        )
        field.setSpecialValueText("As published runs")
        self._putters.append(
            lambda: _put(field, least - 1 if (share := getattr(self.workload, key)) is None else 100 * share)
        )
        return field

    def _change_layout(self, **changes: Any) -> None:
        self.set_degrees(replace(self.degrees, **changes))

    def _set(self, key: str, value: object) -> None:
        self.workload = replace(self.workload, **{key: value})
        self._changed()

    def _change_quick(self, **changes: Any) -> None:
        self.quick = self._last_quick._replace(**changes)
        self._changed()

    def _use_model(self, model: Model | None) -> None:
        if model:
            tp, ep = _at_most(self.degrees.tp, model.tp_degrees), _at_most(self.degrees.ep, model.ep_degrees)
            self.degrees = replace(self.degrees, tp=tp, ep=ep)
            return self._set("model", model)
        path, _ = QFileDialog.getOpenFileName(
            self, "Open a Model's config.json", str(self._files.folder), "Hugging Face configs (*.json);;All files (*)"
        )
        return self.open_config(path) if path else self._show()

    def _changed(self) -> None:
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        workload, degrees, model = self.workload, self.degrees, self.workload.model
        quick = self._last_quick = self.quick or self._last_quick
        gpus = {name: part.name for name, part in catalog().of_kind(Kind.GPU).items()}
        self._machine.offer({None: "Open machine", **gpus}, self.quick and quick.gpu)
        self._link.offer({link: link.label for link in Interconnect}, quick.link)
        self._model.offer({**{option: option.name for option in self._models}, None: "Open config.json…"}, model)
        self._mode.offer({mode: mode.capitalize() for mode in Mode}, workload.mode)
        self._precision.offer({precision: precision.upper() for precision in Precision}, workload.precision)
        self._tp.offer({tp: f"TP {tp}" for tp in model.tp_degrees}, degrees.tp)
        self._ep.offer({ep: f"EP {ep}" for ep in model.ep_degrees}, degrees.ep)
        self._fsdp.offer({False: "Unsharded", True: "FSDP"}, degrees.fsdp)
        self._recompute.offer(_RECOMPUTE_LABELS, degrees.recompute)
        numbers = {self._pp: degrees.pp, self._dp: degrees.dp, self._cp: degrees.cp, self._vp: degrees.vp}
        for field, value in {self._count: quick.gpus, **numbers}.items():
            _put(field, value)
        self._quick_row.setVisible(self.quick is not None)
        self._ep.setVisible(model.experts is not None)
        self._vp.setEnabled(degrees.pp > 1)
        for widget in (self._vp, self._saving_row, self._training):
            widget.setVisible(workload.training)


def _number(
    name: str, on_change: Any, least: int, most: int, prefix: str = "", suffix: str = "", step: int = 1, tip: str = ""
) -> QDoubleSpinBox:
    field = number_field(name, least, on_change, least, most, suffix=suffix, step=step)
    field.setPrefix(prefix)
    return _sharing_a_row(named(field, name, tip))


def _sharing_a_row(widget: AnyWidget) -> AnyWidget:
    """Neighbours get equal widths, whatever their longest text."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    widget.setFixedHeight(_ROW_PX)
    return with_role(widget, "compact")


def _put(field: QDoubleSpinBox, value: float) -> None:
    field.blockSignals(True)
    field.setValue(value)
    field.blockSignals(False)


def _at_most(wanted: int, degrees: list[int]) -> int:
    return max(degree for degree in degrees if degree <= wanted)
