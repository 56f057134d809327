"""Makes pictures of the data view, and reads their buffers back from the shapes that are drawn."""

from functools import cache

from nvexplorer.document.look import Look, Show
from nvexplorer.document.model import Document
from nvexplorer.drawing.graphics.shapes import Named, Rect
from nvexplorer.drawing.page.heading import Heading
from nvexplorer.drawing.page.picture import make_picture
from nvexplorer.drawing.page.poster import poster
from nvexplorer.engine.simulate import simulate
from nvexplorer.engine.traffic import Traffic
from nvexplorer.painting.fonts import style_for
from tests.engine.machines import system

machine = cache(system)


def page_of(topology, *jobs, theme="dark", size=(1920, 1080), **look):
    document = Document("A machine", topology)
    picture = make_picture(Look(show=Show.DATA, **look), document, simulate(topology, Traffic(jobs=jobs)))
    return poster(picture, style_for(theme), size, Heading.of(document))


def shown(topology, *jobs, **look):
    """The playback and its diagram."""
    page = page_of(topology, *jobs, **look)
    return page.panels[0].playback, page.panels[0].diagram(page.style, 0)


def named(shapes, name):
    for shape in shapes:
        if isinstance(shape, Named):
            yield from [shape] if shape.name == name else named(shape.shapes, name)


def buffers_drawn(playback, diagram, time_s, columns):
    """For each rank and column, the owners whose full colour is painted there. A second buffer is read from below."""
    stage = playback.stage(diagram, 0)
    colours, drawn = playback.inks(diagram.style).colours, {}
    buffers = list(named(playback.moving(diagram, time_s, False).over_devices, "buffer"))
    for (room, (holder, *_)), buffer in zip(stage.rooms.items(), buffers, strict=True):
        cells = [set() for _ in range(columns)]
        for rect in buffer.shapes:
            if isinstance(rect, Rect) and rect.fill in colours:
                assert room.grown(1).encloses(rect.box)
                if not stage.script.has_two_buffers or rect.box.y > room.y:
                    cells[int((rect.box.x - room.left) / room.width * columns)].add(colours.index(rect.fill))
        drawn[holder] = cells
    return [drawn[rank] for rank in range(len(stage.script.ranks))]
