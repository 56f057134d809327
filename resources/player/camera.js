// Pans and zooms by mouse, wheel, trackpad and fingers. A press that does neither is a tap or a swipe.

const MOST_ZOOM = 12;
const TAP_PX = 8;
const SWIPE_PX = 48;

class Camera extends EventTarget {
  page = [1, 1];
  size = [1, 1];
  centre = [0.5, 0.5];
  zoom = 1;
  pointers = new Map();

  constructor(element) {
    super();
    this.element = element;
    new ResizeObserver(() => this.settle()).observe(element);
    element.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.press(event));
    addEventListener("pointermove", (event) => this.drag(event));
    addEventListener("pointerup", (event) => this.release(event));
    addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
  }

  /** CSS pixels to a unit of the page. */
  get scale() {
    return this.zoom * Math.min(this.size[0] / this.page[0], this.size[1] / this.page[1]);
  }

  /** What is in view, as left, top, width and height on the page. */
  get box() {
    const sides = this.size.map((side) => side / this.scale);
    return [...sides.map((side, axis) => this.centre[axis] - side / 2), ...sides];
  }

  fit(page = this.page) {
    Object.assign(this, { page, zoom: 1 });
    this.settle();
  }

  /** Zooms about a point of the window, by default the stage's middle, and moves by `shift`. */
  move(factor, shift = [0, 0], about = null) {
    const { x, y, width, height } = this.element.getBoundingClientRect();
    const offset = about ? [about[0] - x - width / 2, about[1] - y - height / 2] : [0, 0];
    const held = offset.map((pixels, axis) => this.centre[axis] + pixels / this.scale);
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.centre = held.map((place, axis) => place - (offset[axis] + shift[axis]) / this.scale);
    this.settle();
  }

  /** Keeps the page in view. */
  settle() {
    this.element.classList.toggle("zoomed", this.zoom > 1);
    this.size = [this.element.clientWidth || 1, this.element.clientHeight || 1];
    this.centre = this.centre.map((place, axis) => {
      const reach = Math.min(this.size[axis] / this.scale, this.page[axis]) / 2;
      return clamp(place, reach, this.page[axis] - reach);
    });
    this.dispatchEvent(new Event("move"));
  }

  /** Inside a frame the plain wheel is left to scroll the page round it. A trackpad's pinch comes with Ctrl. */
  turnWheel(event) {
    if (self !== top && !event.ctrlKey && !event.metaKey && !document.fullscreenElement) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.move(Math.exp(-clamp(pixels, -150, 150) / 500), [0, 0], [event.x, event.y]);
  }

  press(event) {
    if (event.button) return;
    this.pointers.set(event.pointerId, [event.x, event.y]);
    this.start = this.pointers.size === 1 ? [event.x, event.y] : null;
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = [event.x, event.y];
    const other = [...this.pointers.values()].find((point) => point !== before);
    const shift = now.map((place, axis) => (place - before[axis]) / this.pointers.size);
    this.pointers.set(event.pointerId, now);
    if (other) {
      const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      this.move(
        apart(now) / apart(before),
        shift,
        before.map((place, axis) => (place + other[axis]) / 2),
      );
    } else if (this.zoom > 1) {
      this.move(1, shift);
    }
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId) || !this.start) return;
    const [across, down] = [event.x - this.start[0], event.y - this.start[1]];
    const tell = (type, detail) => this.dispatchEvent(new CustomEvent(type, { detail }));
    if (Math.hypot(across, down) < TAP_PX) tell("tap", event);
    else if (this.zoom === 1 && Math.abs(across) > Math.max(SWIPE_PX, Math.abs(down)))
      tell("swipe", -Math.sign(across));
  }
}
