"""Text that is still being typed survives whatever the user does next."""

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from nvexplorer.document.files.reading import parse_document
from nvexplorer.document.model import MAX_LABEL_CHARACTERS
from nvexplorer.ui.state.workspace import Selection
from tests.ui.driving import LEFT, click, control, drag, point, press, settle


def answering(*buttons):
    """Clicks a button of each of the next questions, and returns the list that their texts go in."""
    asked = []

    def look():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            asked.append(box.text())
            QTest.mouseClick(next(b for b in box.buttons() if b.text() == buttons[len(asked) - 1]), LEFT)
        if len(asked) < len(buttons):
            QTimer.singleShot(5, look)

    QTimer.singleShot(0, look)
    return asked


def type_over(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    return field


def on_the_canvas(window):
    QTest.mouseDClick(window.canvas, LEFT, pos=point(window, "gpu0"))
    return window.canvas.renamer


def in_a_note(window):
    window.canvas.set_mode("note")
    drag(window, (40, 20), (260, 45))
    return window.canvas.renamer


def in_the_inspector(window):
    click(window, "gpu0")
    return control(window.details.inspector, "Name")


def in_the_link_rate(window):
    window.context.workspace.select(Selection(links=frozenset({0})))
    return control(window.details.inspector, "Link rate")


def in_the_jobs(name):
    def field(window):
        window.sidebar.open_tab("Jobs")
        settle(window)
        return control(window.jobs, name)

    return field


def gpu_name(document):
    return document.topology.device("gpu0").name


def rate_of_link_0(document):
    return document.topology.link_types[document.topology.links[0].type].bytes_per_s


FIELDS = {
    "canvas": (on_the_canvas, "Ada", gpu_name, "Ada"),
    "note": (in_a_note, "Mind this", lambda d: d.annotations[0].text, "Mind this"),
    "inspector": (in_the_inspector, "Ada", gpu_name, "Ada"),
    "rate": (in_the_link_rate, "7", rate_of_link_0, 7e9),
    "size": (lambda w: w.job_bar.size_choice.lineEdit(), "3K", lambda d: d.traffic.jobs[0].size_bytes, 3072),
    "scenario": (in_the_jobs("Scenario name"), "Night", lambda d: d.traffic.name, "Night"),
    "ranks": (in_the_jobs("Ranks"), "2,1", lambda d: d.traffic.jobs[0].ranks, ("gpu2", "gpu1")),
    "start": (in_the_jobs("Start"), "250", lambda d: d.traffic.jobs[0].start_s, 0.25),
}


@pytest.fixture
def window(open_window, tmp_path):
    window = open_window("hgx-a100-4")
    window.files.save_to(tmp_path / "a.nvx")
    return window


def saved(window):
    return parse_document(window.context.workspace.path.read_bytes())


def recovery_copies(tmp_path):
    return [parse_document(path.read_bytes()) for path in tmp_path.glob("recovery/*/document.nvx")]


@pytest.mark.parametrize("field", FIELDS)
def test_typed_text_is_in_the_recovery_copy_and_is_saved(window, field, qtbot, tmp_path):
    find, text, read, expected = FIELDS[field]
    type_over(find(window), text)
    assert read(window.context.workspace.document) != expected
    qtbot.waitUntil(lambda: list(map(read, recovery_copies(tmp_path))) == [expected])
    press(window, "Ctrl+S")
    assert read(saved(window)) == expected


def test_closing_asks_about_typed_text(window):
    type_over(in_the_inspector(window), "Ada")
    path, _ = window.context.workspace.path, answering("Save")
    assert window.close()
    assert gpu_name(parse_document(path.read_bytes())) == "Ada"


def test_opening_a_file_asks_about_typed_text(window):
    type_over(on_the_canvas(window), "Ada")
    answering("Save")
    assert window.files.open(window.context.workspace.path)
    assert gpu_name(window.context.workspace.document) == "Ada"


def test_a_button_and_a_new_selection_commit_first(window):
    workspace = window.context.workspace
    type_over(in_the_inspector(window), "Ada")
    workspace.select(Selection(("gpu1",)))
    assert (gpu_name(workspace.document), control(window.details.inspector, "Name").text()) == ("Ada", "GPU 1")
    workspace.select(Selection())
    type_over(in_the_jobs("Job name")(window), "First")
    QTest.mouseClick(control(window.jobs, "Add job"), LEFT)
    assert [job.name for job in workspace.document.traffic.jobs] == ["First", ""]


def test_the_click_that_ends_the_typing_still_acts(window):
    type_over(in_the_jobs("Scenario name")(window), "Night")
    box = control(window.jobs, "Ideal model")
    QTest.mouseClick(window.windowHandle(), LEFT, pos=box.mapTo(window, QPoint(8, box.height() // 2)))
    traffic = window.context.workspace.document.traffic
    assert (traffic.name, traffic.ideal) == ("Night", True)


def test_a_result_that_arrives_leaves_the_field_alone(window):
    field = type_over(in_the_inspector(window), "Ad")
    window.context.simulation.changed.emit()
    settle(window)
    QTest.keyClicks(window.focusWidget(), "a")
    assert window.focusWidget() is field
    press(window, "Return")
    assert gpu_name(window.context.workspace.document) == "Ada"


@pytest.mark.parametrize("field", ["size", "ranks"])
def test_refused_text_stays_until_the_user_discards_it(window, field):
    typed = type_over(FIELDS[field][0](window), "lots")
    press(window, "Return")
    assert (typed.text(), typed.isVisible(), window.stage.toast.isVisible()) == ("lots", True, True)
    asked = answering("Keep Editing", "Discard")
    press(window, "Ctrl+J")
    assert (typed.text(), len(window.context.workspace.document.traffic.jobs)) == ("lots", 1)
    press(window, "Ctrl+J")
    assert len(window.context.workspace.document.traffic.jobs) == 2
    assert asked[0].startswith("“lots” cannot be used.\n\n")
    assert FIELDS[field][0](window).text() != "lots"


def test_a_name_that_is_too_long_stays_on_the_canvas_to_be_mended(window):
    renamer = type_over(on_the_canvas(window), "x" * (MAX_LABEL_CHARACTERS + 1))
    press(window, "Return")
    assert renamer.isVisible()
    press(window, "Backspace")
    press(window, "Return")
    assert (gpu_name(window.context.workspace.document), renamer.isVisible()) == ("x" * MAX_LABEL_CHARACTERS, False)


def test_escape_drops_a_name_and_keeps_a_note(window):
    type_over(on_the_canvas(window), "Ada")
    press(window, "Esc")
    type_over(in_a_note(window), "Mind this")
    press(window, "Esc")
    document = window.context.workspace.document
    assert (gpu_name(document), document.annotations[0].text) == ("GPU 0", "Mind this")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("paste_text", "Text to open"),
        ("change_title", "Title"),
        ("new_part", "Name"),
        ("new_link_type", "Name"),
    ],
)
def test_a_dialog_asks_before_it_closes_on_typed_text(window, command, name):
    window.commands.run(command)
    assert QApplication.activeModalWidget().close()  # with nothing typed, it asks nothing
    window.commands.run(command)
    dialog = QApplication.activeModalWidget()
    field = type_over(control(dialog, name), "12")
    asked = answering("Keep Editing", "Keep Editing", "Discard")
    QTest.keyClick(field, Qt.Key.Key_Escape)
    assert (window.close(), dialog.isVisible()) == (False, True)
    assert dialog.close()
    assert len(asked) == 3


def test_notes_being_typed_are_in_the_recovery_copy(window, qtbot, tmp_path):
    window.commands.run("add_slide")
    press(window, "Ctrl+S")
    type_over(control(window, "Speaker notes"), "Say this")
    qtbot.waitUntil(lambda: [copy.slides[0].notes for copy in recovery_copies(tmp_path)] == ["Say this"])
