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
    const { clock, store, sheet: from, view: before } = this;
    const way = index - this.index;
    this.index = index;
    const record = store.parts[this.view.sheet];
    // Between neighbours in a talk, the later one says what its click does.
    const click = Math.abs(way) === 1 && this.view.slide ? (way > 0 ? this.view : before) : null;
    this.fromAt = [clock.at, clock.isStill];
    this.runsOn = click?.pace === "runs_on" && clock.record.run_s > 0 && record.run_s > 0 && !clock.isStill;
    if (this.runsOn) {
      clock.record = record;
    } else {
      clock.open(record, this.view.is_paused);
      if (way > 0 && click?.pace === "steps" && before.is_paused) clock.stepFrom(store.parts[before.sheet].still);
    }
    this.sheet = new Sheet(store, record);
    this.changeTo(from, click, way < 0);
    this.pointing.offer([...record.targets]);
    $("#stage").style.setProperty("--aspect", record.width / record.height);
    this.dispatchEvent(new Event("view"));
    if (before?.show && before.show === this.view.show) this.look();
    else this.camera.fit([record.width, record.height]);
  }

  /** A jump through a talk has no recording, and its slide comes out of the background. */
  changeTo(from, click, isBackwards) {
    const moves = from && !calm.matches;
    const record = this.store.parts[click?.change];
    this.change = moves ? new Change(this.store, record, from, this.sheet, isBackwards) : null;
    const under = moves && (click || !this.view.slide) ? [this.change.element, from.element] : [];
    $("#sheets").replaceChildren(...under, this.sheet.element);
    $("#stage").setAttribute("aria-busy", Boolean(moves));
    this.last_ms = null; // the time that it took to build is not part of it
  }

  endChange() {
    for (const { element } of [this.change, this.change.from]) element.remove();
    this.change = null;
    $("#stage").setAttribute("aria-busy", false);
  }

  look() {
    if (!this.sheet) return;
    for (const each of [this.sheet, this.change, this.pointing]) each?.look(this.camera);
    this.pointing.focus(null);
    this.change?.from.show(...this.fromAt);
    this.draw(); // at once, since a canvas that has been resized is blank
    this.refresh();
  }

  draw() {
    const { clock, change } = this;
    change?.show();
    if (change?.isOver) this.endChange();
    if (this.runsOn) this.change?.from.show(clock.at, false);
    this.sheet.show(clock.at, clock.isStill);
    this.pointing.show(clock.at);
    this.dispatchEvent(new Event("frame"));
  }

  refresh() {
    this.request ??= requestAnimationFrame((now_ms) => this.frame(now_ms));
  }

  frame(now_ms) {
    const passed_s = Math.min((now_ms - (this.last_ms ?? now_ms)) / 1000, LONGEST_FRAME_S);
    if (this.change) this.change.passed_s += passed_s;
    if (!this.change?.record || this.runsOn) this.clock.advance(passed_s);
    this.draw();
    const goesOn = this.change || (this.clock.isPlaying && this.isInSight);
    this.request = null;
    this.last_ms = goesOn ? now_ms : null;
    if (goesOn) this.refresh();
  }
}
