// Shows one view at a time, and draws frames only while something moves and can be seen.

const LONGEST_FRAME_S = 0.25; // after a longer wait, as in a hidden tab, the run goes on where it was

class Stage extends EventTarget {
  clock = new Clock();
  camera = new Camera($("#stage"));
  isInSight = true;

  constructor(store) {
    super();
    this.store = store;
    this.views = store.views;
    this.pointing = new Pointing(store);
    this.camera.addEventListener("move", () => this.look());
    new IntersectionObserver((entries) => {
      this.isInSight = entries.at(-1).isIntersecting;
      this.refresh();
    }).observe($("#stage"));
  }

  get view() {
    return this.views[this.index];
  }

  open(index) {
    if (index === this.index || this.views[index]?.sheet === undefined) return;
    this.index = index;
    const record = this.store.parts[this.view.sheet];
    this.sheet = new Sheet(this.store, record);
    this.clock.open(record, this.view.is_paused);
    this.pointing.offer([...record.targets]);
    $("#sheets").replaceChildren(this.sheet.element);
    $("#stage").style.setProperty("--aspect", record.width / record.height);
    this.dispatchEvent(new Event("view"));
    this.camera.fit([record.width, record.height]);
  }

  look() {
    if (!this.sheet) return;
    this.sheet.look(this.camera);
    this.pointing.look(this.camera);
    this.pointing.focus(null);
    this.draw(); // at once, since a canvas that has been resized is blank
    this.refresh();
  }

  draw() {
    this.sheet.show(this.clock.at, this.clock.isStill);
    this.pointing.show(this.clock.at);
    this.dispatchEvent(new Event("frame"));
  }

  refresh() {
    this.request ??= requestAnimationFrame((now_ms) => this.frame(now_ms));
  }

  frame(now_ms) {
    this.clock.advance(Math.min((now_ms - (this.last_ms ?? now_ms)) / 1000, LONGEST_FRAME_S));
    this.draw();
    const goesOn = this.clock.isPlaying && this.isInSight;
    this.request = null;
    this.last_ms = goesOn ? now_ms : null;
    if (goesOn) this.refresh();
  }
}
