// The bar, the keys, the address and the words for a screen reader.

const REST_AFTER_MS = 2500;
const low = matchMedia("(max-height: 440px) and (orientation: landscape)");

class Controls {
  typed = "";

  constructor(stage) {
    Object.assign(this, { stage, views: stage.views, clock: stage.clock, camera: stage.camera });
    this.slides = this.views.filter((view, index) => view.slide && view.slide !== this.views[index - 1]?.slide);
    this.isTalk = this.slides.length > 0 && this.views.length > 1;
    this.hasNotes = this.views.some((view) => view.notes);
    this.keys = this.allKeys().filter(([, , , isOffered = true]) => isOffered);
    this.fillIn();
    this.listen();
    if (!this.followAddress()) stage.open(Math.max(this.views.findIndex((view) => view.is_first), 0));
  }

  /** Each is some keys, what they do, the doing of it, and whether this page offers it. */
  allKeys() {
    const { clock, camera, isTalk, stage } = this;
    return [
      [["ArrowRight", " ", "PageDown", "ArrowDown"], "Next", () => this.turn(1), isTalk],
      [["ArrowLeft", "PageUp", "ArrowUp", "Backspace"], "Back", () => this.turn(-1), isTalk],
      [["Home"], "The first slide", () => stage.open(0), isTalk],
      [["End"], "The last slide", () => this.goTo(this.slides.length), isTalk],
      [["Enter"], "After a number: that slide", () => (this.typed ? this.goTo(+this.typed) : this.turn(1)), isTalk],
      [["g"], "All slides", () => this.list(), isTalk],
      [["n"], "Notes", () => this.toggleNotes(), this.hasNotes],
      [["b", "."], "Black screen", () => $("main").classList.toggle("black"), isTalk],
      [isTalk ? ["p"] : ["p", " "], "Pause or play", () => clock.toggle()],
      [isTalk ? ["["] : ["[", "ArrowLeft"], "A step back", () => clock.step(-1)],
      [isTalk ? ["]"] : ["]", "ArrowRight"], "A step forward", () => clock.step(1)],
      [["d"], "The data, or the load", () => this.choose({ show: stage.view.show === "data" ? "load" : "data" }), this.hasShows],
      [["+", "="], "Zoom in", () => camera.move(1.4)],
      [["-"], "Zoom out", () => camera.move(1 / 1.4)],
      [["r", "Escape"], "Fit to the window", () => camera.fit()],
      [["f"], "Full screen", () => this.toggleFullScreen(), document.fullscreenEnabled],
      [["?"], "These keys", () => $("#keys").showModal()],
    ];
  }

  get hasShows() {
    return new Set(this.views.map((view) => view.show)).size > 1;
  }

  fillIn() {
    const names = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
    const nameOf = (key) => names[key] ?? key[0].toUpperCase() + key.slice(1);
    for (const [keys, does] of this.keys) {
      $("#keys dl").append(html("dt", keys.slice(0, 2).map(nameOf).join(" or ")), html("dd", does));
    }
    for (const { slide, title } of this.slides) {
      const link = html("a", title || `Slide ${slide}`, { href: `#${slide}` });
      link.dataset.number = slide;
      link.onclick = (event) => (event.preventDefault(), this.goTo(slide));
      $("#contents ol").appendChild(html("li")).append(link);
    }
    const scenarios = new Map(this.views.filter((view) => view.scenario).map((view) => [view.scenario[0], view]));
    for (const [value, { scenario, refusal = "" }] of scenarios) {
      $("#scenario").append(html("option", scenario[1], { value, disabled: Boolean(refusal), title: refusal }));
    }
    for (const button of document.querySelectorAll("button[aria-label]")) button.title = button.ariaLabel ?? "";
    $("#scenario").hidden = scenarios.size < 2;
    $("#shows").hidden = !this.hasShows;
    $(".talk").hidden = !this.isTalk;
    $("#show-notes").hidden = !this.hasNotes;
    $("#fill").hidden = !document.fullscreenEnabled;
  }

  listen() {
    const { stage, clock, camera } = this;
    const on = (target, type, act) => target.addEventListener(type, (event) => (act(event), stage.refresh()));
    on($("#back"), "click", () => this.turn(-1));
    on($("#next"), "click", () => this.turn(1));
    on($("#count"), "click", () => this.list());
    on($("#play"), "click", () => clock.toggle());
    on($("#time"), "input", (event) => clock.seek(+event.target.value));
    on($("#scenario"), "change", (event) => this.choose({ scenario: +event.target.value }));
    on($("#shows"), "click", (event) => this.choose({ show: event.target.value }));
    on($("#fit"), "click", () => camera.fit());
    on($("#show-notes"), "click", () => this.toggleNotes());
    on($("#show-keys"), "click", () => $("#keys").showModal());
    on($("#fill"), "click", () => this.toggleFullScreen());
    on($("#bar"), "click", (event) => event.detail && event.target.closest("button, input")?.blur()); // Space is for slides
    for (const dialog of document.querySelectorAll("dialog")) on(dialog, "click", () => dialog.close());
    on(window, "keydown", (event) => this.press(event));
    on(window, "hashchange", () => this.followAddress());
    on(camera, "swipe", (event) => this.isTalk && this.turn(event.detail));
    on(camera, "tap", (event) => this.tap(event.detail));
    on(calm, "change", () => calm.matches && clock.seek(clock.at));
    $("#stage").onpointermove = (event) => event.pointerType !== "touch" && !event.buttons && !stage.change && stage.pointing.point(event);
    $("#stage").onpointerleave = (event) => event.pointerType !== "touch" && stage.pointing.focus(null);
    stage.addEventListener("view", () => this.describe());
    stage.addEventListener("frame", () => this.showTime());
    addEventListener("pointermove", (event) => event.pointerType !== "touch" && this.wake());
    for (const [target, type] of [[$("#bar"), "pointerdown"], [document, "fullscreenchange"], [low, "change"]]) {
      target.addEventListener(type, () => this.wake());
    }
    this.wake();
  }

  press(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isAltGr = event.ctrlKey && event.altKey;
    const isForControl = event.target.matches("select") || (event.target.matches("button") && [" ", "Enter"].includes(key));
    if (((event.ctrlKey || event.metaKey || event.altKey) && !isAltGr) || isForControl || $("dialog[open]")) return;
    if (/^\d$/.test(key)) return (this.typed += key);
    const onTime = event.target === $("#time") && { ArrowLeft: "[", ArrowRight: "]" }[key];
    const found = this.keys.find(([keys]) => keys.includes(onTime || key));
    if (found) {
      event.preventDefault();
      if (!found[0].includes("b")) $("main").classList.remove("black");
      found[2]();
    }
    this.typed = "";
  }

  /** A finger points by tapping. A click goes on with the talk. */
  tap(event) {
    if (event.pointerType !== "touch") return this.isTalk && this.camera.zoom === 1 && this.turn(1);
    if (!this.stage.pointing.point(event)) this.wake();
  }

  turn(direction) {
    this.stage.open(this.stage.index + direction);
  }

  /** Whether the talk has that slide. Without such a build, it opens at its last. */
  goTo(slide, build = 0) {
    const builds = [...this.views.keys()].filter((index) => this.views[index].slide === slide);
    this.stage.open(builds[build] ?? builds.at(-1));
    return builds.length > 0;
  }

  choose({ scenario = this.stage.view.scenario?.[0], show = this.stage.view.show }) {
    const index = this.views.findIndex((view) => view.scenario?.[0] === scenario && view.show === show && !view.refusal);
    this.stage.open(index);
    return index >= 0;
  }

  /** `#7` is a slide and `#7.2` its second build; `#2-data` is a scenario. */
  followAddress() {
    const [, number, build = 0, show] = location.hash.match(/^#(\d+)(?:\.(\d+))?(?:-(load|data))?$/) ?? [];
    return show ? this.choose({ scenario: number - 1, show }) : this.goTo(+number, +build);
  }

  writeAddress({ slide, scenario, show }) {
    const build = this.stage.index - this.views.findIndex((view) => view.slide === slide);
    const address = slide ? `#${slide}${build ? `.${build}` : ""}` : `#${scenario?.[0] + 1}-${show}`;
    try {
      if (this.hasMoved) history.replaceState(null, "", address);
    } catch {
      // A sandboxed frame has no address of its own.
    }
    this.hasMoved = true;
  }

  describe() {
    const { view, index } = this.stage;
    const { title = "", description = "", words = [], notes = "", slide } = view;
    $("#stage").setAttribute("aria-label", description || title);
    this.say([["h1", title], ...words]);
    $("#notes").textContent = notes;
    $("#count").textContent = `${slide} / ${this.slides.length}`;
    $("#count").setAttribute("aria-label", `Slide ${slide} of ${this.slides.length}. All slides`);
    $("#back").disabled = index === 0;
    $("#next").disabled = index === this.views.length - 1;
    $("#scenario").value = view.scenario?.[0];
    $("#transport").classList.toggle("idle", !this.clock.record.run_s);
    for (const button of $("#shows").children) button.setAttribute("aria-pressed", button.value === view.show);
    for (const link of document.querySelectorAll("#contents a")) link.setAttribute("aria-current", +link.dataset.number === slide);
    this.writeAddress(view);
  }

  /** What is already there stays, so that a screen reader announces only what a click has added. */
  say(words) {
    const had = [...$("#words").children];
    const lines = words.map(([tag, text]) => had.find((line) => line.textContent === text) ?? html(tag, text));
    for (const line of had) if (!lines.includes(line)) line.remove();
    for (const [place, line] of lines.entries()) {
      if (!had.includes(line)) $("#words").insertBefore(line, $("#words").children[place] ?? null);
    }
  }

  showTime() {
    const { at, isPlaying } = this.clock;
    const [whole, unit] = this.stage.view.duration?.split(" ") ?? [];
    const now = whole && (at * whole.replaceAll(",", "")).toFixed(whole.split(".")[1]?.length ?? 0);
    const [label, time] = [isPlaying ? "Pause" : "Play", whole ? `${now.padStart(whole.length, "\u2007")} / ${whole} ${unit}` : ""];
    $("#time").value = at;
    $("#time").style.setProperty("--played", `${100 * at}%`);
    $("#fit").disabled = this.camera.zoom === 1;
    if ($("#clock").textContent !== time) $("#clock").textContent = time;
    if (!isPlaying) $("#time").setAttribute("aria-valuetext", time || `${Math.round(100 * at)} %`);
    if ($("#play").title !== label) $("#play").setAttribute("aria-label", ($("#play").title = label));
  }

  list() {
    $("#contents").showModal();
    $("#contents [aria-current=true]").focus();
  }

  toggleNotes() {
    $("#notes").hidden = !$("#notes").hidden;
    $("#show-notes").setAttribute("aria-pressed", !$("#notes").hidden);
  }

  toggleFullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen();
  }

  wake() {
    const { classList } = $("main");
    classList.toggle("bare", Boolean(document.fullscreenElement) || low.matches);
    classList.remove("resting");
    clearTimeout(this.resting);
    this.resting = setTimeout(() => classList.add("resting"), REST_AFTER_MS);
  }
}
