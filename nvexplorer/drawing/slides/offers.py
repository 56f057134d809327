"""The blanks to offer someone who is typing on a slide, with their present values. This runs the engine."""

from collections.abc import Iterator
from typing import NamedTuple

from nvexplorer.document.files.systems import systems
from nvexplorer.document.slides import Slide
from nvexplorer.drawing.page.blanks import NO_VALUE
from nvexplorer.drawing.page.quantities import QUANTITIES
from nvexplorer.drawing.slides.wording import TalkOutline, Words
from nvexplorer.engine.traffic import Algorithm, Collective

_MOST_USED = ("time", "busbw", "size", "gpus", "links", "gpu_rate", "step_time")
_SLOW = ("tp_at_edge", "tp_past_edge")  # they plan a model, so they wait until their name is begun


class Offer(NamedTuple):
    """`blank` has no braces. One that ends in a dot has no value yet, and leads to more offers."""

    blank: str
    meaning: str
    value: str = ""


def on_offer(slide: Slide, outline: TalkOutline, typed: str = "") -> list[Offer]:
    """What can complete `typed`, which is the text since the opening brace. Figures that are lacking are left out."""
    words, cut = Words(slide, outline), max(typed.rfind("."), typed.rfind("/")) + 1
    start, begun = typed[:cut], typed[cut:]
    meanings = {name: QUANTITIES[name].meaning for name in (*_MOST_USED, *QUANTITIES)} | {"why": "What sets the pace"}
    names = (name for name in meanings if name.startswith(begun) and (begun or name not in _SLOW))
    figures = (Offer(start + name, meanings[name], words.filled(f"{{{start}{name}}}")) for name in names)
    changes = (Offer(f"{start}{word}.", meaning) for word, meaning in _changes(words, begun) if word.startswith(begun))
    return [
        *(offer for offer in figures if offer.value.split(" ")[0] not in (NO_VALUE, "0", f"{{{offer.blank}}}")),
        *changes,
    ]


def _changes(words: Words, begun: str) -> Iterator[tuple[str, str]]:
    own = words.slide.live
    for name, live in words.blanks.named.items():
        if live is not own and live.name in ("", name):
            yield name, f"Of the diagram of {live.machine.title}"
    for index, rival in enumerate(own.rivals if own else ()):
        yield f"rival{index + 1 if index else ''}", f"On {rival.title}"
    yield from (("healthy", "With no faults"), ("even", "With no skew"), ("ideal", "On ideal links"))
    if begun:  # it searches, so it waits like the slow figures
        yield "best", "With the planner's best layout"
    number = begun[: len(begun) - len(begun.lstrip("0123456789"))].lstrip("0")
    yield f"{number or 2}nodes", f"On {number or 2} nodes of this machine"
    yield from ((f"{number or 1}{unit}", f"With {number or 1} {unit}") for unit in ("KiB", "MiB", "GiB"))
    yield from ((choice.value, f"With {choice.label}") for choice in Collective)
    yield from ((choice.value, f"With the algorithm {choice.label}") for choice in Algorithm)
    yield from ((system.id, f"On {system.name}") for system in systems())
