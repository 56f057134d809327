"""Runs a talk: puts its windows on the screens, and binds its keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QScreen, QShortcut
from PySide6.QtWidgets import QWidget

from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.theme import themes
from nvexplorer.painting.fonts import style_for
from nvexplorer.ui.kit.widgets import button, column, framed, label, row, table
from nvexplorer.ui.kit.worker import stop_workers
from nvexplorer.ui.present.awake import Awake
from nvexplorer.ui.present.deck import Deck, PointerTool
from nvexplorer.ui.present.questions import (
    failed,
    following_next_chunk,
    resized,
    with_data_toggled,
    with_result_toggled,
)
from nvexplorer.ui.present.screens import AudienceView, Overview, Screen, SpeakerView
from nvexplorer.ui.present.slide_list import Thumbnails
from nvexplorer.ui.state.preferences import Preferences

_SIZE_FACTOR = 4
_ZOOM_STEP, _PAN_PX = 1.6, 240
_PANS = {"Left": (1, 0), "Right": (-1, 0), "Up": (0, 1), "Down": (0, -1)}
_OFFER_MS = 5000
_OVERVIEW_KEYS = ("Esc", "G")


@dataclass(frozen=True)
class TalkKey:
    """`keys` are in Qt's spelling, and the first two are shown. With a `button`, the speaker's view has one."""

    keys: tuple[str, ...]
    meaning: str
    run: Callable[[], object]
    button: str = ""


class Presentation(QObject):
    """With two screens the speaker's view goes on the one that holds the window; with one, N brings it up."""

    ended = Signal(int)  # the index of the slide that was up

    def __init__(
        self, window: QWidget, talk: Document, index: int, preferences: Preferences, thumbnails: Thumbnails
    ) -> None:
        super().__init__(window)
        self.deck = deck = Deck(talk, index, preferences.slide_style(talk), self)
        self._themes = [deck.style.theme, *(each for each in themes().values() if each != deck.style.theme)]
        self._awake = Awake()
        self._editor_screen, self._swapped, self._typed, self._is_over = window.screen(), False, "", False
        view, self.speaker_view = (
            AudienceView(deck, preferences.reduced_motion),
            SpeakerView(deck, preferences.reduced_motion),
        )
        self.audience = Screen(window, "Slides – nvexplorer", view, view)
        self.speaker = Screen(window, "Presenter view – nvexplorer", self.speaker_view.current, self.speaker_view)
        self.overview = Overview(thumbnails, deck)
        self._keys = self._all_keys()
        self._grid = framed(column(self.overview, margins=(32, 24, 24, 16)), "stage")
        self._grid.setFocusProxy(self.overview)
        self._help = self._help_card()
        self._covered: Screen | None = None
        self._shortcuts: list[QShortcut] = []
        for screen in (self.audience, self.speaker):
            self._bind(screen)
            screen.closed.connect(self.end)
        for widget in (self._grid, self._help):
            widget.setParent(self.audience)
            widget.hide()
        for key in filter(lambda key: key.button, self._keys):
            self.speaker_view.buttons.addWidget(button(key.button, key.run, "chip", f"{key.meaning} ({key.keys[0]})"))
        self.speaker_view.buttons.addStretch()
        self.overview.itemClicked.connect(self._choose)
        self.overview.itemActivated.connect(self._choose)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.screenAdded.connect(self.place_windows)
        application.screenRemoved.connect(self.place_windows)

    def place_windows(self) -> None:
        """Put each window on its screen. This runs again when a projector is plugged in or pulled out."""
        screens = sorted(QGuiApplication.screens(), key=lambda screen: screen is not self._editor_screen)[:2]
        if self._swapped:
            screens.reverse()
        self._uncover()
        _fill(self.audience, screens[-1])
        if screens[1:]:
            _fill(self.speaker, screens[0])
        else:
            self.speaker.hide()

    def toggle_speaker_view(self) -> None:
        self._uncover()
        if self.speaker.isVisible():
            self.speaker.hide()
            self.audience.activateWindow()
        else:
            others = (screen for screen in QGuiApplication.screens() if screen is not self.audience.screen())
            _fill(self.speaker, next(others, self.audience.screen()))

    def offer(self, choices: Mapping[str, Callable[[], object]]) -> None:
        """Put buttons in the corner of the slide, at first and then whenever the mouse moves."""
        offered = framed(row(*(button(text, run) for text, run in choices.items())))
        timer = QTimer(self, singleShot=True, interval=_OFFER_MS)
        self.audience.view.setLayout(column(None, row(None, offered), margins=(0, 0, 24, 16)))

        def show() -> None:
            offered.setVisible(self.deck.tool is PointerTool.HOVER and not self.deck.is_black)
            timer.start()

        timer.timeout.connect(offered.hide)
        self.deck.pointed.connect(show)
        timer.start()

    def end(self) -> None:
        if self._is_over:
            return
        self._is_over = True
        self._awake.release()
        self.deck.clock.set_duration(0.0)
        for part in (self, self.audience, self.speaker):
            stop_workers(part)
        for screen in (self.audience, self.speaker):
            screen.close()
            screen.deleteLater()
        self.deleteLater()
        self.ended.emit(self.deck.index)

    def _all_keys(self) -> list[TalkKey]:
        deck, last = self.deck, len(self.deck.talk.slides) - 1
        return [
            TalkKey(("Left", "PgUp", "Up", "Backspace"), "A click back", lambda: deck.turn(-1), "Back"),
            TalkKey(("Right", "PgDown", "Down", "Space"), "The next click or slide", lambda: deck.turn(1), "Next"),
            TalkKey(("Return", "Enter"), "After a number: that slide", self._enter),
            TalkKey(("Home",), "The first slide", lambda: deck.go_to(0)),
            TalkKey(("End",), "The last slide", lambda: deck.go_to(last)),
            TalkKey(("G",), "All slides", lambda: self._cover(self._grid), "All slides"),
            TalkKey(("B", "."), "Black screen", lambda: deck.set(is_black=not deck.is_black), "Black"),
            TalkKey(("L",), "Laser pointer", partial(self._toggle_tool, PointerTool.LASER), "Laser"),
            TalkKey(("S",), "Spotlight", partial(self._toggle_tool, PointerTool.SPOTLIGHT), "Spotlight"),
            TalkKey(("Z",), "Zoom in; so does the wheel", lambda: deck.loupe.zoom(_ZOOM_STEP, deck.pointer)),
            TalkKey(("Shift+Z",), "Zoom out", lambda: deck.loupe.zoom(1 / _ZOOM_STEP, deck.pointer)),
            TalkKey(("P",), "Pause or play", lambda: deck.clock.play(not deck.clock.playing)),
            TalkKey(("[",), "A step back", lambda: deck.step(-1)),
            TalkKey(("]",), "A step forward", lambda: deck.step(1)),
            TalkKey(("D",), "The data, or the load", lambda: deck.ask(with_data_toggled)),
            TalkKey(("H",), "Hide or reveal the result", lambda: deck.ask(with_result_toggled)),
            TalkKey(("C",), "Follow the next chunk", self._follow_chunk),
            TalkKey(("F",), "Fail what is pointed at, or else a busy link", self._fail),
            TalkKey(("+", "="), "A larger message", lambda: deck.ask(partial(resized, factor=_SIZE_FACTOR))),
            TalkKey(("-",), "A smaller message", lambda: deck.ask(partial(resized, factor=1 / _SIZE_FACTOR))),
            TalkKey(("R",), "Restore the slide", deck.restore, "Restore"),
            TalkKey(("T",), "The next theme", self._next_theme),
            TalkKey(("N",), "Presenter view", self.toggle_speaker_view),
            TalkKey(("X",), "Swap the screens", self._swap),
            TalkKey(("?", "F1"), "These keys", lambda: self._cover(self._help), "Keys"),
            TalkKey(("Esc",), "Leave", self._escape, "End"),
        ]

    def _follow_chunk(self) -> None:
        count = self.deck.stepping.script.chunk_count if self.deck.stepping else 1
        self.deck.ask(partial(following_next_chunk, chunk_count=count))

    def _bind(self, screen: Screen) -> None:
        digits = [TalkKey((str(digit),), "", partial(self._type, str(digit))) for digit in range(10)]
        pans = [
            TalkKey((f"Shift+{arrow}",), "", partial(self.deck.loupe.pan, right * _PAN_PX, down * _PAN_PX))
            for arrow, (right, down) in _PANS.items()
        ]
        for key in (*self._keys, *digits, *pans):
            shortcut = QShortcut(screen)
            shortcut.setKeys([QKeySequence(keys) for keys in key.keys])
            shortcut.activated.connect(partial(self._press, key))
            if key.keys[0] not in _OVERVIEW_KEYS:
                self._shortcuts.append(shortcut)

    def _press(self, key: TalkKey) -> None:
        if self._typed and not (key.keys[0].isdigit() or key.keys[0] == "Return"):
            self._type("")
            if key.keys[0] == "Esc":
                return
        if self._help.isVisible():
            self._uncover()
        else:
            key.run()

    def _type(self, digit: str) -> None:
        self._typed = (self._typed + digit)[-3:] if digit else ""
        self.deck.set(message=self._typed and f"Slide {self._typed} of {len(self.deck.talk.slides)}: press Enter")

    def _enter(self) -> None:
        typed, self._typed = self._typed, ""
        if not typed:
            self.deck.turn(1)
        elif 1 <= int(typed) <= len(self.deck.talk.slides):
            self.deck.go_to(int(typed) - 1)
        else:
            self.deck.set(message=f"There is no slide {typed}.")

    def _toggle_tool(self, tool: PointerTool) -> None:
        self.deck.set(tool=PointerTool.HOVER if self.deck.tool is tool else tool, hit=None)

    def _fail(self) -> None:
        self.deck.ask(partial(failed, pointed=self.deck.hit))

    def _next_theme(self) -> None:
        after = self._themes.index(self.deck.style.theme) + 1
        self.deck.draw_for(self.audience.view.density, style_for(self._themes[after % len(self._themes)]))

    def _swap(self) -> None:
        self._swapped = not self._swapped
        self.place_windows()

    def _escape(self) -> None:
        """Close an overlay or put away a tool first, so that a talk does not end by mistake."""
        if self._covered:
            self._uncover()
        elif self.deck.is_black or self.deck.tool is not PointerTool.HOVER:
            self.deck.set(is_black=False, tool=PointerTool.HOVER)
        elif self.deck.loupe.is_in_use:
            self.deck.loupe.put_away()
        else:
            self.end()

    def _cover(self, widget: QWidget) -> None:
        """Cover the slide with a widget: on the speaker's screen if there is one, so the audience keeps its slide."""
        if self._covered:
            return self._uncover()
        self._covered = self.speaker if self.speaker.isVisible() else self.audience
        self.overview.setCurrentRow(self.deck.index)
        self._covered.cover(widget)
        self._covered.activateWindow()
        return self._enable_keys(widget is not self._grid)

    def _uncover(self) -> None:
        if self._covered:
            self._covered.cover(None)
        self._covered = None
        self._enable_keys(True)

    def _enable_keys(self, enabled: bool) -> None:
        for shortcut in self._shortcuts:
            shortcut.setEnabled(enabled)

    def _choose(self) -> None:
        self._uncover()
        self.deck.go_to(self.overview.currentRow())

    def _help_card(self) -> QWidget:
        rows = [(" or ".join(key.keys[:2]), key.meaning) for key in self._keys]
        rows += [("Click", "Fail a link or a device"), ("Right-click", "Repair it"), ("Drag or Shift+arrows", "Pan")]
        lines = table([])
        for index, (keys, meaning) in enumerate(rows):
            half, line = divmod(index, (len(rows) + 1) // 2)
            lines.addWidget(label(keys, "accent", 600, 17), line, 2 * half, Qt.AlignmentFlag.AlignRight)
            lines.addWidget(label(meaning, size_px=17), line, 2 * half + 1)
        lines.setHorizontalSpacing(24)
        return framed(column(None, row(None, framed(lines), None), None), "stage")


def _fill(window: Screen, screen: QScreen) -> None:
    if window.isVisible() and window.screen() is not screen:
        window.hide()  # a window that fills one screen cannot be moved to another
    window.setScreen(screen)
    window.setGeometry(screen.geometry())
    window.showFullScreen()
    window.activateWindow()
    window.setFocus()
