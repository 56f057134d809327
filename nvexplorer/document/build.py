"""One thing that happens on a click of a slide. `builds.py` says what a slide looks like afterwards."""

from enum import StrEnum

from nvexplorer.document.look import Look
from nvexplorer.document.model import Label
from nvexplorer.hardware.parts import Record

MAX_BUILDS = 100  # of one slide


class Action(StrEnum):
    ELEMENT = "element"
    BULLET = "bullet"
    CALLOUT = "callout"
    PART = "part"
    ZOOM = "zoom"
    FAIL = "fail"
    LOOK = "look"
    STEP = "step"

    @property
    def label(self) -> str:
        return {
            Action.ELEMENT: "Reveal the element",
            Action.BULLET: "Reveal the next bullet",
            Action.CALLOUT: "Reveal a callout",
            Action.PART: "Reveal a part of the machine",
            Action.ZOOM: "Move the camera",
            Action.FAIL: "Fail a link or a device",
            Action.LOOK: "Change the view",
            Action.STEP: "Play the next step",
        }[self]


class Build(Record, frozen=True):
    """An action on one element. Whatever a build reveals is hidden until then.

    `names` are annotations for a callout, and failures as `--fail` takes them. For a part or a zoom they are devices
    and groups, and a zoom to none shows the whole machine. A `joined` build shares the click of the one before it.
    """

    action: Action
    element: Label
    names: tuple[Label, ...] = ()
    look: Look | None = None
    joined: bool = False
