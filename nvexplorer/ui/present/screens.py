"""The two windows of a talk: the audience's slide, and the speaker's view with notes, next slide and timer."""

import math
import time

from PySide6.QtCore import QEvent, Qt, QTime, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QStackedLayout, QWidget

from nvexplorer.document.builds import click_count
from nvexplorer.painting.fonts import font
from nvexplorer.ui.kit.widgets import button, column, framed, heading, label, named, row, with_role
from nvexplorer.ui.present.deck import Deck
from nvexplorer.ui.present.live_view import LiveView
from nvexplorer.ui.present.slide_list import SlideList, Thumbnails
from nvexplorer.ui.state.clock import Clock
from nvexplorer.ui.views.page_view import PageView

_LEAST_CELL_PX = 195


class Overview(SlideList):
    """As many columns as it takes to show every slide at once, while they stay legible."""

    def __init__(self, thumbnails: Thumbnails, deck: Deck) -> None:
        super().__init__(thumbnails, deck.talk, deck.style, 15)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setAccessibleName("All slides")

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, height = event.size().width(), event.size().height()
        most = max(3, width // _LEAST_CELL_PX)
        fits = (n for n in range(3, most) if math.ceil(self.count() / n) * (width / n * 9 / 16 + 33) <= height)
        self.columns = next(fits, most)
        super().resizeEvent(event)


class Screen(QWidget):
    """A window that shows its `content`, or for a moment something else in its place."""

    closed = Signal()

    def __init__(self, parent: QWidget, title: str, view: LiveView, content: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.view, self._content = view, content
        self._stack = QStackedLayout(self)
        self._stack.addWidget(content)
        self.setWindowTitle(title)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        with_role(self, "stage")

    def cover(self, widget: QWidget | None) -> None:
        if widget:
            self._stack.addWidget(widget)
        self._stack.setCurrentWidget(widget or self._content)
        (widget or self).setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()


class AudienceView(LiveView):
    """The deck draws its slides ahead for this view, at this view's size."""

    def __init__(self, deck: Deck, still: bool) -> None:
        super().__init__(deck, still)
        self.surround = "#000000"
        deck.turned.connect(self._turn)
        deck.loupe.redrawn.connect(self._sharpen)
        self.arrived.connect(deck.prepare)

    def refresh(self) -> None:
        if self.isVisible():
            self.deck.draw_for(self.density)
        if self.raster and self.raster.density == self.density:
            super().refresh()

    def _turn(self, share: float | None) -> None:
        """A slide that stays zoomed in is cut to."""
        if shown := self.deck.shown:
            self.setAccessibleDescription(shown.raster.page.description or shown.raster.page.title)
            self.show_raster(shown.raster) if self.deck.loupe.is_in_use else self.change_to(shown.raster, share)

    def _sharpen(self) -> None:
        if raster := self.deck.loupe.raster:
            self.show_raster(raster)


class SpeakerView(QWidget):
    def __init__(self, deck: Deck, still: bool) -> None:
        super().__init__()
        self._deck, self._started_s = deck, time.monotonic()
        self.current, self.next = LiveView(deck, still), named(PageView(Clock(self)), "Next slide")
        self.current.shows_black, self.next.still = False, True
        self.next.clock.play(False)
        self.notes = named(QPlainTextEdit(readOnly=True), "Notes")
        self.notes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.position, self.elapsed = label(weight=600, size_px=22), label(weight=650, size_px=40)
        self._time_of_day, self._next_title = label("", "dim", size_px=22), heading("Next")
        self.next_click = label(size_px=20, wraps=True)
        self.buttons = row(gap=6)
        self._second = QTimer(self, interval=250)
        self._second.timeout.connect(self._show_time)

        restart = button("Restart timer", self._restart_timer, "chip")
        top = row(self.elapsed, 6, restart, None, self.position, None, self._time_of_day)
        upcoming = row(self.next, self.next_click, gap=16)
        upcoming.setStretchFactor(self.next_click, 1)
        self._left = framed(column(self.current, self.buttons, 4, self._next_title, upcoming, None))
        self.setLayout(layout := column(top, row(self._left, column(heading("Notes"), self.notes), gap=24), gap=12))
        layout.setContentsMargins(24, 14, 24, 20)
        with_role(self, "panel")
        for signal in (deck.turned, deck.prepared, deck.loupe.redrawn):
            signal.connect(self._follow)
        self._follow()

    def showEvent(self, event: QEvent) -> None:
        self._show_time()
        self._second.start()

    def hideEvent(self, event: QEvent) -> None:
        self._second.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = round(min(0.6 * self.width(), (self.height() - 200) * 16 / 9 / 1.42))
        self._left.setFixedWidth(width)
        for view, share in ((self.current, 1.0), (self.next, 0.42)):
            view.setFixedSize(round(width * share), round(width * share * 9 / 16))
        self.notes.setFont(font(400, round(10 + self.height() / 72)))

    def _follow(self) -> None:
        deck, count = self._deck, len(self._deck.talk.slides)
        if (shown := deck.shown) and deck.loupe.raster:
            page, clicks = deck.loupe.raster.page, click_count(deck.talk.slides[shown.index])
            so_far = f" · click {shown.place.click} of {clicks}" if clicks else ""
            self.position.setText(f"Slide {shown.index + 1} of {count}{so_far}")
            if self.current.page is not page:
                self.current.show_page(page)
            if self.notes.toPlainText() != (
                notes := page.notes or "This slide has no notes."
            ):  # keep the place in them
                self.notes.setPlainText(notes)
        following = deck.beside(1)
        is_click = following != deck.place and following.slide == deck.index
        self._next_title.setText("NEXT CLICK" if is_click else "NEXT" if following != deck.place else "THIS IS THE END")
        self.next_click.setText(deck.next_click)
        self.next.setVisible(deck.next_page is not None)
        if deck.next_page and self.next.page is not deck.next_page:
            self.next.show_still(deck.next_page)

    def _restart_timer(self) -> None:
        self._started_s = time.monotonic()
        self._show_time()

    def _show_time(self) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._started_s), 60)
        self.elapsed.setText(f"{minutes}:{seconds:02}")
        self._time_of_day.setText(QTime.currentTime().toString("HH:mm"))
