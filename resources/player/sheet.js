// A recorded page on screen. Neighbouring layers of one sort share a surface, which fills the stage.

const MOST_DENSITY = 2; // of a canvas, in pixels to a CSS pixel: more costs frames and shows nothing

/** `element`, cut off at a box if there is one. */
function clipped(element, box) {
  if (!box) return element;
  const [x, y, width, height] = box;
  const id = `cut-${box.join("_")}`;
  const path = svg("clipPath", { id });
  const group = svg("g", { "clip-path": `url(#${id})` });
  path.append(svg("rect", { x, y, width, height }));
  group.append(path, element);
  return group;
}

class Drawn {
  element = svg("svg");
  layers = [];

  add(layer, clip) {
    this.layers.push(layer);
    this.element.append(clipped(layer.element, clip));
  }

  look(camera) {
    this.element.setAttribute("viewBox", camera.box.join(" "));
  }

  show(at, isStill) {
    for (const layer of this.layers) layer.show(at, isStill);
  }
}

class Painted {
  element = document.createElement("canvas");
  context = this.element.getContext("2d");
  layers = [];

  add(layer, clip) {
    this.layers.push([layer, clip]);
  }

  look(camera) {
    const density = Math.min(devicePixelRatio, MOST_DENSITY);
    const [left, top, across, down] = camera.box;
    const [width, height] = camera.size.map((side) => Math.round(side * density));
    if (width !== this.element.width || height !== this.element.height) Object.assign(this.element, { width, height });
    this.context.setTransform(width / across, 0, 0, height / down, (-left * width) / across, (-top * height) / down);
    this.box = camera.box;
  }

  show(at, isStill) {
    this.context.clearRect(...this.box);
    for (const [layer, clip] of this.layers) {
      this.context.save();
      if (clip) {
        this.context.beginPath();
        this.context.rect(...clip);
        this.context.clip();
      }
      layer.paint(this.context, at, isStill);
      this.context.restore();
    }
  }
}

class Sheet {
  element = document.createElement("div");
  surfaces = [];

  constructor(store, record) {
    this.record = record;
    for (const each of record.layers) {
      const layer = new LAYERS[each.type](store, each);
      const Surface = layer.paint ? Painted : Drawn;
      if (!(this.surfaces.at(-1) instanceof Surface)) this.surfaces.push(new Surface());
      this.surfaces.at(-1).add(layer, each.clip);
    }
    this.element.append(...this.surfaces.map((surface) => surface.element));
  }

  look(camera) {
    for (const surface of this.surfaces) surface.look(camera);
  }

  show(at, isStill) {
    for (const surface of this.surfaces) surface.show(at, isStill);
  }
}
