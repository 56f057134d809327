// Plays the layers of export/html/layers.py. `at` is a share of the run.
// What seldom changes is SVG, and has an `element`. Dots and parcels are too many for that, and `paint` on a canvas.

class Turns {
  element = svg("g");

  constructor(store, { starts, drawings }) {
    Object.assign(this, { starts, drawings, drawing: remembering((part) => store.drawing(part)) });
  }

  show(at) {
    const drawing = this.drawing(this.drawings[locate(this.starts, at)[0]]);
    if (drawing !== this.element.firstChild) this.element.replaceChildren(drawing);
  }
}

class Arrows {
  constructor(store, { drawing }) {
    this.element = store.drawing(drawing);
  }

  show(at, isStill) {
    if (isStill !== this.isShown) this.element.setAttribute("display", isStill ? "inline" : "none");
    this.isShown = isStill;
  }
}

class Blend {
  element = svg("g");

  constructor(store, { starts, drawings }) {
    Object.assign(this, { store, starts, drawings });
  }

  show(at) {
    const [index, share] = locate(this.starts, at);
    if (index !== this.index) {
      const [from, to] = [index, index + 1].map((n) => this.store.drawing(this.drawings[n] ?? this.drawings[index]));
      this.index = index;
      this.moves = [...movesBetween(from, to)];
      this.element.replaceChildren(from);
    }
    for (const move of this.moves) move(share);
  }
}

const NUMBER = /(-?\d*\.?\d+)/;
const COLOUR = /^#[0-9a-f]{6}$/i;

/** For each attribute that differs between like elements of two drawings, a function that sets it part of the way. */
function* movesBetween(from, to) {
  for (const name of new Set([...from.getAttributeNames(), ...to.getAttributeNames()])) {
    const [first, last] = [from, to].map((each) => each.getAttribute(name) ?? (name.endsWith("opacity") ? "1" : ""));
    const between = first !== last && !/^(id|data-|clip-|font-w)/.test(name) && interpolation(first, last);
    if (between) yield (share) => from.setAttribute(name, between(share));
  }
  const kindOf = (each) => (each.tagName === "text" ? `"${each.textContent}` : `${each.tagName} ${each.dataset.name}`);
  const partners = remembering(() => []);
  for (const child of [...to.children].reverse()) partners(kindOf(child)).push(child);
  for (const child of from.children) {
    const partner = partners(kindOf(child)).pop();
    if (partner) yield* movesBetween(child, partner);
  }
}

function interpolation(first, last) {
  if (COLOUR.test(first) && COLOUR.test(last)) {
    const [from, to] = [first, last].map((colour) => colour.match(/\w\w/g).map((hex) => parseInt(hex, 16)));
    return (share) => `rgb(${from.map((channel, n) => Math.round(lerp(channel, to[n], share)))})`;
  }
  const [from, to] = [first, last].map((text) => text.split(NUMBER).map((piece, n) => (n % 2 ? +piece : piece)));
  if (from.length !== to.length || first.startsWith("url")) return null;
  return (share) =>
    from.map((piece, n) => (n % 2 ? Math.round(100 * lerp(piece, to[n], share)) / 100 : piece)).join("");
}

class Dots {
  constructor(store, layer) {
    Object.assign(this, layer);
    for (const table of ["cubics", "stops", "paths", "travels", "busy"]) this[table] = store.rows(layer[table]);
  }

  /** The place and the heading of each dot. */
  *places(at) {
    const [span, share] = locate(this.edges, Math.min(at, 1 - 1e-9));
    for (const [path, [length, phase, motion]] of this.paths.entries()) {
      if (!this.busy[motion][span]) continue;
      const travelled = lerp(this.travels[motion][span], this.travels[motion][span + 1], share);
      for (let along = (travelled + phase) % this.spacing; along < length; along += this.spacing) {
        const t = valueAt(this.stops[path], along / length);
        const [x, dx] = onCubic(this.cubics[path], 0, t);
        const [y, dy] = onCubic(this.cubics[path], 1, t);
        yield [x, y, Math.atan2(dy, dx)];
      }
    }
  }

  paint(context, at, isStill) {
    if (isStill || at >= 1) return;
    context.fillStyle = this.colour;
    for (const [x, y, heading] of this.places(at)) {
      if (this.tail.length) {
        const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
        context.globalAlpha = 0.3 * this.opacity;
        context.beginPath();
        for (const [u, v] of this.tail) context.lineTo(x + u * cos - v * sin, y + u * sin + v * cos);
        context.fill();
      }
      context.globalAlpha = this.opacity;
      context.beginPath();
      context.arc(x, y, this.radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

/** Of values at even steps from 0 to 1. */
function valueAt(values, share) {
  const step = Math.min(Math.floor(share * (values.length - 1)), values.length - 2);
  return lerp(values[step], values[step + 1], share * (values.length - 1) - step);
}

/** One coordinate of a cubic and of its tangent. */
function onCubic(cubic, axis, t) {
  const middle = lerp(cubic[axis + 2], cubic[axis + 4], t);
  const before = lerp(lerp(cubic[axis], cubic[axis + 2], t), middle, t);
  const after = lerp(middle, lerp(cubic[axis + 4], cubic[axis + 6], t), t);
  return [lerp(before, after, t), after - before];
}

class Flights {
  constructor(store, { flights }) {
    this.columns = remembering((part) => store.columns(part));
    const painter = remembering((piece) => painterOf(store.pieces[piece]));
    this.glyph = remembering((part) => store.columns(part)[0].map(painter));
    this.flights = store.rows(flights).map(([glyph, times, points, percent]) => {
      const [shares] = this.columns(times);
      return { start: shares[0], end: shares.at(-1), glyph, times: shares, points, opacity: percent / 100 };
    });
  }

  paint(context, at) {
    const shown = this.flights.filter(({ start, end }) => start <= at && at < end);
    for (const { glyph, times, points, opacity } of shown) {
      const [step, share] = locate(times, at);
      const [x, y] = this.columns(points).map((axis) => lerp(axis[step], axis[step + 1], share));
      context.globalAlpha = opacity;
      for (const paint of this.glyph(glyph)) paint(context, x, y);
    }
  }
}

/** A function that paints one of a glyph's elements, which are all rectangles or texts, round a point. */
function painterOf(markup) {
  const attributes = new Map(); // a large run has too many elements for the browser's parser to keep up
  for (const [, name, value] of markup.matchAll(/([\w-]+)="([^"]*)"/g)) attributes.set(name, value);
  const get = (name) => attributes.get(name);
  const [left, top, width, height, radius] = ["x", "y", "width", "height", "rx"].map((name) => +(get(name) ?? 0));
  const [fill, stroke, lineWidth] = [get("fill"), get("stroke"), +get("stroke-width")];
  if (markup.startsWith("<text")) {
    const { textContent } = Object.assign(svg("g"), { innerHTML: markup });
    const font = `${get("font-weight") ?? 400} ${get("font-size")}px ${get("font-family") ?? "Inter"}`;
    const textAlign = get("text-anchor") === "middle" ? "center" : (get("text-anchor") ?? "start");
    return (context, x, y) =>
      Object.assign(context, { font, textAlign, fillStyle: fill }).fillText(textContent, x + left, y + top);
  }
  return (context, x, y) => {
    if (fill) context.fillStyle = fill;
    if (!radius && !stroke) return context.fillRect(x + left, y + top, width, height);
    context.beginPath();
    context.roundRect(x + left, y + top, width, height, radius);
    if (fill) context.fill();
    if (stroke) Object.assign(context, { strokeStyle: stroke, lineWidth }).stroke();
  };
}

const LAYERS = { turns: Turns, arrows: Arrows, blend: Blend, dots: Dots, flights: Flights };
