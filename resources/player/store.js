// Reads back what export/html/store.py has kept. The player's files are joined into one module, this one first.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const lerp = (from, to, share) => from + (to - from) * share;
const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

function svg(tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function setBox(rect, box) {
  for (const [side, name] of ["x", "y", "width", "height"].entries()) rect.setAttribute(name, box[side]);
  return rect;
}

/** Words go into the page only through here, so they stay words. */
const html = (tag, text, properties = {}) =>
  Object.assign(document.createElement(tag), properties, { textContent: text });

/** The index of the last of some rising `starts` that `at` has reached, and how far it has come towards the next. */
function locate(starts, at) {
  const index = Math.max(
    starts.findLastIndex((start) => start <= at),
    0,
  );
  const length = starts[index + 1] - starts[index];
  return [index, length > 0 ? clamp((at - starts[index]) / length, 0, 1) : 0];
}

/** A function of one key that remembers its results. */
function remembering(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

class Store {
  static async read(base64) {
    const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
    return Object.assign(new Store(), await new Response(stream).json());
  }

  columns(part) {
    const [scale, ...differences] = this.parts[part];
    return differences.map((column) => {
      let sum = 0;
      return column.map((difference) => (sum += difference) / scale);
    });
  }

  rows(part) {
    const columns = this.columns(part);
    return columns[0].map((_, row) => columns.map((column) => column[row]));
  }

  text(part) {
    return this.columns(part)[0]
      .map((piece) => this.pieces[piece])
      .join("");
  }

  /** The markup is the SVG writer's, which has escaped every word in it. */
  drawing(part) {
    return Object.assign(svg("g"), { innerHTML: this.text(part) });
  }
}
