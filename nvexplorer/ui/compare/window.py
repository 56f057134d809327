"""Races two to four machines on the same traffic, or as many algorithms on one machine."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QDialog, QFileDialog, QSizePolicy, QSlider, QStackedWidget, QWidget

from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Document, View
from nvexplorer.document.slides import Live, snapshot
from nvexplorer.drawing.charts.duel import run_duel
from nvexplorer.drawing.charts.race import LEAST_RACERS, MOST_RACERS, Race, run_race
from nvexplorer.drawing.page.page import SLIDE
from nvexplorer.engine.algorithms.table import offered_as
from nvexplorer.engine.simulate import algorithms_for
from nvexplorer.engine.traffic import Algorithm, Collective, Traffic
from nvexplorer.support.units import format_size, format_time
from nvexplorer.ui.charts.sharing import Sharing
from nvexplorer.ui.compare.entrants import ANYWHERE, Entrant, Entrants, first_duel, shared_traffic
from nvexplorer.ui.kit.status import ProgressLine
from nvexplorer.ui.kit.widgets import Choice, LayoutItem, Refilled, button, check_box, column, framed, label, named, row
from nvexplorer.ui.kit.worker import Worker, stop_workers
from nvexplorer.ui.state.capture import add_live
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.state.context import Context
from nvexplorer.ui.traffic.job_bar import SIZES
from nvexplorer.ui.views.page_view import PageView

_OPEN_FILE = "open"
_MACHINES, _ALGORITHMS = "Machines", "Algorithms"
_MOST_CHUNKS = 72  # to choose from
_LEAST_TEXT_PX = 11.0
_STEPS = 1000  # of the playhead


class CompareWindow(QDialog):
    """`documents` and `traffic` are those of the race on show. The main window stands still meanwhile."""

    def __init__(
        self, parent: QWidget, context: Context, with_before: bool = False, of_algorithms: bool = False
    ) -> None:
        super().__init__(parent)
        self._context, self._offered = context, Entrants(context.workspace)
        self.entrants = self._offered.first_pair(with_before)
        self.wanted = self._offered.first_traffic(self.entrants)
        self.algorithms: list[Algorithm] = []  # if any, they race on the first entrant
        shown = context.display.look
        view = View.LOGICAL if context.display.scene.view is View.LOGICAL else None
        self.look = Look(view, show=Show.DATA if shown.shows_data else Show.LOAD, chunk=shown.chunk)
        self.race: Race | None = None
        self.clock, self.worker, self._drawing = Clock(self), Worker(self), Worker(self)
        self.view = named(PageView(self.clock), "Race")
        self.view.still = context.preferences.reduced_motion
        self.message, self._time = label(role="dim", wraps=True), label(role="dim", size_px=12)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(40)
        self._time.setFixedSize(130, 20)
        self._same_gpus = False
        self._pickers, self._job_controls, self._look_controls = Refilled(), Refilled(), Refilled()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.view)
        self._pages.addWidget(self.message)
        self._play = button("Pause", lambda: self.clock.play(not self.clock.playing))
        self._play.setFixedWidth(72)
        self._scrubber = named(QSlider(Qt.Orientation.Horizontal), "Playhead")
        self._scrubber.setRange(0, _STEPS)
        self._scrubber.setSingleStep(_STEPS // 100)
        self._scrubber.setPageStep(_STEPS // 10)
        self.sharing = Sharing(context, lambda: self.race, self._add_slide)
        self._lay_out()

        self._scrubber.actionTriggered.connect(lambda: self.clock.seek(self._scrubber.sliderPosition() / _STEPS))
        self._scrubber.sliderPressed.connect(partial(self.clock.hold, self._scrubber, True))
        self._scrubber.sliderReleased.connect(partial(self.clock.hold, self._scrubber, False))
        self.clock.ticked.connect(self._show_time)
        self.clock.changed.connect(lambda: self._play.setText("Pause" if self.clock.playing else "Play"))
        context.preferences.changed.connect(self._draw)
        context.workspace.announced.connect(self._announce)
        QShortcut("P", self, self._play.click)
        self._pages.installEventFilter(self)
        self.setWindowTitle("Compare")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(parent.size() * 0.94)
        self._play.setFocus()
        context.clock.hold(self, True)
        if of_algorithms:
            self._set_mode(_ALGORITHMS)
        else:
            self._run()

    @property
    def documents(self) -> list[Document]:
        return [racer.document for racer in self.race.racers] if self.race else []

    @property
    def traffic(self) -> Traffic:
        return self.race.racers[0].outcome.traffic if self.race else self.wanted

    def show_live(self, live: Live) -> "CompareWindow":
        """Take up a slide's race."""
        self.entrants = [Entrant(f"On the slide: {each.title[:50]}", partial(replace, each)) for each in live.machines]
        self._offered.all += self.entrants
        self.wanted, self.algorithms, self.look = live.machine.traffic, list(live.algorithms), live.look
        self._run()
        return self

    def done(self, result: int) -> None:
        self.clock.hold(self, True)
        stop_workers(self)
        self._context.clock.hold(self, False)
        self._context.slides.wait_for_live(None)
        super().done(result)

    def eventFilter(self, watched: Any, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            self._draw()
        elif event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self.clock.hold(self._pages, event.type() is QEvent.Type.Hide)
        return False

    def _lay_out(self) -> None:
        self._note = label(role="dim", size_px=12)
        self._note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        status = ProgressLine(self.worker, self._cancel)
        above = column(
            row(self._pickers, status, self.sharing, button("Close", self.reject)),
            layout := row(self._job_controls, 8, self._note),
            margins=(16, 12, 14, 12),
        )
        layout.setStretchFactor(self._note, 1)
        below = row(self._play, self._scrubber, self._time, self._look_controls, gap=14, margins=(16, 10, 14, 10))
        self.setLayout(layout := column(framed(above, "panel"), self._pages, framed(below, "panel"), gap=0))
        layout.setStretchFactor(self._pages, 1)

    def _show_controls(self) -> None:
        mode = Choice("Compare", self._set_mode, compact=True)
        mode.offer({name: name for name in (_MACHINES, _ALGORITHMS)}, _ALGORITHMS if self.algorithms else _MACHINES)
        pickers: list[LayoutItem] = [mode, 10]
        racing = len(self.algorithms or self.entrants)
        noun = "algorithm" if self.algorithms else "machine"
        for index in range(racing):
            pickers.append(self._algorithm_picker(index) if self.algorithms else self._machine_picker(index))
            if racing > LEAST_RACERS:
                pickers += [named(button("×", partial(self._remove, index), "chip"), f"Remove {noun} {index + 1}"), 4]
            elif not index:
                pickers += [6, label("against", "dim"), 6]
        if racing < MOST_RACERS and (not self.algorithms or self._unused_algorithms):
            pickers += [6, button(f"+ {noun.title()}", self._add)]
        pickers += [6, label("on", "dim"), 6, self._machine_picker(0)] if self.algorithms else []
        self._pickers.fill(row(*pickers, None, gap=2))

        wanted, job, controls = self.wanted, self.wanted.jobs[0], list[LayoutItem]()
        if wanted.jobs[1:]:
            controls.append(button(f"{len(wanted.jobs)} jobs: race only the first", lambda: self._change_job()))
        else:
            sizes = dict(sorted({**SIZES, job.size_bytes: format_size(job.size_bytes)}.items()))
            collectives = [option for option in Collective if not self.algorithms or algorithms_for(option)[2:]]
            controls += [
                Choice("Collective", self._set_collective).offer(
                    {option: option.label for option in collectives}, job.collective
                ),
                Choice("Size", lambda size: self._change_job(size_bytes=size)).offer(sizes, job.size_bytes),
            ]
            if not self.algorithms:
                algorithms = {option: offered_as(option) for option in algorithms_for(job.collective)}
                picker = Choice("Algorithm", lambda pick: self._change_job(algorithm=pick))
                controls.append(picker.offer(algorithms, job.algorithm))
        if not self.algorithms:
            tip = "Run on as many GPUs as the smallest machine has"
            controls += [8, check_box("Same number of GPUs", self._same_gpus, self._set_same_gpus, tip)]
        controls += [
            8,
            check_box("Ideal model", wanted.ideal, lambda on: self._want(structs.replace(wanted, ideal=on))),
        ]
        self._job_controls.fill(row(*controls))

    def _show_look(self) -> None:
        look, race = self.look, self.race
        views = Choice("View", lambda view: self._set_look(view=view or None))
        controls: list[LayoutItem] = [
            Choice("Show", lambda show: self._set_look(show=show)).offer(
                {Show.LOAD: "Link load", Show.DATA: "The data"}, look.show
            ),
            views.offer({"": "Wiring", View.LOGICAL: "Logical"}, look.view or ""),
        ]
        if look.shows_data and race:
            chunks: dict[int | None, str] = {at: f"Chunk {at}" for at in range(min(race.chunk_count, _MOST_CHUNKS))}
            picker = Choice("Follow", lambda chunk: self._set_look(chunk=chunk))
            controls.append(picker.offer({None: "All chunks", **chunks}, look.chunk if look.chunk in chunks else None))
        self._look_controls.fill(row(*controls))

    def _machine_picker(self, index: int) -> Choice:
        picker = Choice(f"Machine {index + 1}", partial(self._pick, index), compact=True)
        offered: dict[Entrant | str, str] = {option: option.name for option in self._offered.all}
        picker.offer({**offered, _OPEN_FILE: "Open a file…"}, self.entrants[index])
        return picker

    def _algorithm_picker(self, index: int) -> Choice:
        def pick(algorithm: Algorithm) -> None:
            """One that is racing already changes places with this one."""
            swap = {algorithm: self.algorithms[index], self.algorithms[index]: algorithm}
            self.algorithms = [swap.get(each, each) for each in self.algorithms]
            self._run()

        offered = {option: offered_as(option) for option in algorithms_for(self.wanted.jobs[0].collective)}
        return Choice(f"Algorithm {index + 1}", pick, compact=True).offer(offered, self.algorithms[index])

    @property
    def _unused_algorithms(self) -> list[Algorithm]:
        """Those that run on any machine come first."""
        offered = algorithms_for(self.wanted.jobs[0].collective)[1:]
        return sorted(set(offered) - set(self.algorithms), key=lambda each: (each not in ANYWHERE, offered.index(each)))

    def _set_mode(self, mode: str) -> None:
        offered = self._offered
        if mode == _ALGORITHMS:
            self.entrants = [offered.current if offered.current.gpus > 1 else offered.rival_of([])]
            result = self._context.simulation.result if self.entrants[0] is offered.current else None
            self.wanted, self.algorithms = first_duel(offered.first_traffic(self.entrants), result)
        else:
            self.entrants, self.algorithms = offered.first_pair(False), []
            self.wanted = offered.first_traffic(self.entrants)
        self._run()

    def _set_look(self, **fields: Any) -> None:
        self.look = structs.replace(self.look, **fields)
        self.race = self.race and replace(self.race, look=self.look)
        self._show_look()
        self._draw()

    def _add_slide(self) -> None:
        if self.algorithms:
            machine = snapshot(self.documents[0], self.traffic)
            add_live(self._context, Live(machine, self.look, algorithms=tuple(self.algorithms)))
        else:
            first, *rivals = (snapshot(document, self.traffic) for document in self.documents)
            add_live(self._context, Live(first, self.look, rivals=tuple(rivals)))

    def _pick(self, index: int, pick: Entrant | str) -> None:
        if isinstance(pick, Entrant):
            self.entrants[index] = pick
        elif name := QFileDialog.getOpenFileName(self, "Open a machine")[0]:
            self.entrants[index] = self._offered.add_file(Path(name))
        self._run()

    def _add(self) -> None:
        if self.algorithms:
            self.algorithms.append(self._unused_algorithms[0])
        else:
            self.entrants.append(self._offered.rival_of(self.entrants))
        self._run()

    def _remove(self, index: int) -> None:
        del (self.algorithms or self.entrants)[index]
        self._run()

    def _set_collective(self, collective: Collective) -> None:
        job = self.wanted.jobs[0]
        algorithm = job.algorithm if job.algorithm in algorithms_for(collective) else Algorithm.AUTO
        if self.algorithms:
            kept = [each for each in self.algorithms if each in algorithms_for(collective)]
            spare = [each for each in ANYWHERE if each in algorithms_for(collective) and each not in kept]
            self.algorithms = kept + spare[: max(LEAST_RACERS - len(kept), 0)]
        self._change_job(collective=collective, algorithm=algorithm, ranks=(), hot_gpu="", matrix_bytes=())

    def _change_job(self, **fields: Any) -> None:
        self._want(structs.replace(self.wanted, jobs=(structs.replace(self.wanted.jobs[0], **fields),)))

    def _set_same_gpus(self, same: bool) -> None:
        self._same_gpus = same
        self._run()

    def _want(self, traffic: Traffic) -> None:
        self.wanted = traffic
        self._run()

    def _run(self) -> None:
        entrants, wanted, same_gpus = list(self.entrants), self.wanted, self._same_gpus
        algorithms = list(self.algorithms)

        def work() -> Race:
            documents = [entrant.load() for entrant in entrants]
            if algorithms:
                return run_duel(documents[0], shared_traffic(documents, wanted, False), algorithms)
            return run_race(documents, shared_traffic(documents, wanted, same_gpus))

        self.race = None
        self._drawing.cancel()
        self.sharing.setEnabled(False)
        self._show_controls()
        self.worker.start(work, self._take, self._say)

    def _take(self, race: Race) -> None:
        self.race = race = replace(race, look=self.look)
        self._show_look()
        self.sharing.setEnabled(True)
        self._announce(race.heading.subtitle)
        self.view.setAccessibleDescription(race.heading.subtitle)
        self._pages.setCurrentWidget(self.view)
        self._draw()
        self.clock.seek(0)

    def _draw(self) -> None:
        if race := self.race:
            width, height = max(self._pages.width(), 640), max(self._pages.height(), 400)
            scale = max(1.0, SLIDE[0] / width)  # as on a slide, so that a small window merges no more links
            style = replace(self._context.preferences.style, least_text_px=_LEAST_TEXT_PX * scale)
            size = width * scale, height * scale
            self._drawing.start(lambda: race.framed(style, size, None), self.view.show_page)

    def _say(self, text: str) -> None:
        self.clock.set_duration(0)
        self._announce("")
        self.message.setText(text)
        self._pages.setCurrentWidget(self.message)

    def _announce(self, text: str) -> None:
        self._note.setText(text)

    def _cancel(self) -> None:
        self.worker.cancel()
        self._say("Stopped. Choose other machines or other traffic.")

    def _show_time(self) -> None:
        clock = self.clock
        self._scrubber.setValue(round(clock.share * _STEPS))
        # In coarse steps while it plays, so that it can be read.
        shown_s = round(clock.share * 50) / 50 * clock.duration_s if clock.playing else clock.time_s
        self._time.setText(f"{format_time(shown_s)} of {format_time(clock.duration_s)}")
