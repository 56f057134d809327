// Plays the change between two views, as export/html/changes.py has recorded it.

const HEAVY_PIECES = 150; // a drawing of more gets a surface of its own, which fades without being painted again
const HANDOVER_S = 0.12; // the live pictures give way to the recording, and take over from it, in this time
const FADE_S = 0.28;

class Track {
  constructor(store, record, number) {
    [this.poses, this.places] = [store.columns(record.poses), store.columns(record.places)];
    this.isHeavy = store.columns(record.drawings[0])[0].length > HEAVY_PIECES;
    this.content = record.drawings.length > 1 ? new Blend(store, record) : new Turns(store, record);
    this.element = this.fading = svg("g");
    this.element.append(this.content.element);
    if (this.places.length > 2) {
      this.element.appendChild(svg("clipPath", { id: `track-${number}` })).append((this.clip = svg("rect")));
      this.element.setAttribute("clip-path", `url(#track-${number})`);
    }
  }

  show(share) {
    const [opacity, scale, x, y, ...clip] = [...this.poses, ...this.places].map((column) => valueAt(column, share));
    Object.assign(this.fading.style, { opacity, display: opacity ? "" : "none" });
    if (!opacity) return;
    this.content.show(share);
    if (this.place === (this.place = `${scale} ${x} ${y} ${clip}`)) return;
    this.content.element.setAttribute("transform", `matrix(${scale} 0 0 ${scale} ${x} ${y})`);
    if (this.clip) setBox(this.clip, clip);
  }
}

/** With no recording, the new sheet fades in over the old one, so that what both have stays. */
class Change {
  element = document.createElement("div");
  surfaces = [];
  passed_s = 0;

  constructor(store, record, from, to, isBackwards) {
    Object.assign(this, { record, from, to, isBackwards, duration_s: record?.duration_s ?? FADE_S });
    let shared = null;
    for (const [number, each] of (record?.tracks ?? []).entries()) {
      const track = new Track(store, each, number);
      if (track.isHeavy || !shared) this.surfaces.push(new Drawn());
      shared = track.isHeavy ? null : this.surfaces.at(-1);
      this.surfaces.at(-1).add(track);
      if (track.isHeavy) track.fading = this.surfaces.at(-1).element;
    }
    this.element.append(...this.surfaces.map((surface) => surface.element));
  }

  get isOver() {
    return this.passed_s >= this.duration_s;
  }

  look(camera) {
    for (const each of [this.from, ...this.surfaces]) each.look(camera);
  }

  show() {
    const share = Math.min(this.passed_s / this.duration_s, 1);
    const arrived = this.record ? 1 - (this.duration_s - this.passed_s) / HANDOVER_S : share;
    this.from.element.style.opacity = this.record ? Math.max(1 - this.passed_s / HANDOVER_S, 0) : 1;
    this.to.element.style.opacity = clamp(arrived, 0, 1);
    for (const surface of this.surfaces) surface.show(this.isBackwards ? 1 - share : share);
  }
}
