// A recorded page on screen. Neighbouring layers of one sort share a surface.

const MOST_DENSITY = 2; // of a canvas, in pixels to a CSS pixel: more costs frames and shows nothing

/** `element`, cut off at a box if there is one. */
function clipped(element, box) {
  if (!box) return element;
  const id = `cut-${box.join("_")}`;
  const path = svg("clipPath", { id });
  const group = svg("g", { "clip-path": `url(#${id})` });
  path.append(setBox(svg("rect"), box));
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

  /** The canvas covers only what is in view of its layers, on whole pixels. Its cost is mostly its size. */
  look(camera) {
    const density = Math.min(devicePixelRatio, MOST_DENSITY);
    const scale = camera.scale * density;
    const [[left, width], [top, height]] = [0, 1].map((axis) => {
      const pixel = (place) => Math.round(clamp((place - camera.box[axis]) * scale, 0, camera.size[axis] * density));
      const first = pixel(Math.min(...this.layers.map(([, clip]) => clip[axis])));
      return [first, pixel(Math.max(...this.layers.map(([, clip]) => clip[axis] + clip[axis + 2]))) - first];
    });
    if (width !== this.element.width || height !== this.element.height) Object.assign(this.element, { width, height });
    for (const [side, pixels] of Object.entries({ left, top, width, height })) {
      this.element.style[side] = `${pixels / density}px`;
    }
    this.transform = [scale, 0, 0, scale, -camera.box[0] * scale - left, -camera.box[1] * scale - top];
  }

  show(at, isStill) {
    const { context } = this;
    context.clearRect(0, 0, this.element.width, this.element.height);
    for (const [layer, clip] of this.layers) {
      context.save();
      context.setTransform(...this.transform);
      context.beginPath();
      context.rect(...clip);
      if (this.layers.length > 1) context.clip();
      layer.paint(context, at, isStill);
      context.restore();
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
