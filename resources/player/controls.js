// The bar, the pointer's part in a talk, and the words for a screen reader.

const REST_AFTER_MS = 2500;
const low = matchMedia("(max-height: 440px) and (orientation: landscape)");

class Controls {
  constructor(stage, route) {
    Object.assign(this, { stage, route, clock: stage.clock, camera: stage.camera });
    this.fillIn();
    this.listenToBar();
    this.listenToStage();
    this.wake();
  }

  fillIn() {
    const { route } = this;
    for (const { slide, title } of route.slides) {
      const link = html("a", title || `Slide ${slide}`, { href: `#${slide}` });
      link.dataset.number = slide;
      link.onclick = (event) => {
        event.preventDefault();
        route.goTo(slide);
      };
      $("#contents ol").appendChild(html("li")).append(link);
    }
    const scenarios = new Map(route.views.filter((view) => view.scenario).map((view) => [view.scenario[0], view]));
    for (const [value, { scenario, refusal = "" }] of scenarios) {
      $("#scenario").append(html("option", scenario[1], { value, disabled: Boolean(refusal), title: refusal }));
    }
    for (const button of $$("button[aria-label]")) button.title = button.getAttribute("aria-label");
    $("#scenario").hidden = scenarios.size < 2;
    $("#shows").hidden = !route.hasShows;
    $("#turning").hidden = !route.isTalk;
    $("#show-notes").hidden = !route.hasNotes;
    $("#fill").hidden = !document.fullscreenEnabled;
  }

  listenToBar() {
    const { route, clock } = this;
    $("#back").onclick = () => route.turn(-1);
    $("#next").onclick = () => route.turn(1);
    $("#count").onclick = () => this.listSlides();
    $("#play").onclick = () => clock.toggle();
    $("#time").oninput = (event) => {
      clock.seek(+event.target.value);
      this.stage.refresh();
    };
    $("#scenario").onchange = (event) => void route.choose({ scenario: +event.target.value });
    $("#shows").onclick = (event) => void route.choose({ show: event.target.value });
    $("#fit").onclick = () => this.camera.fit();
    $("#show-notes").onclick = () => this.toggleNotes();
    $("#show-keys").onclick = () => $("#keys").showModal();
    $("#fill").onclick = () => this.toggleFullScreen();
    $("#bar").onpointerdown = document.onfullscreenchange = low.onchange = () => this.wake();
    $("#bar").onclick = (event) => {
      if (event.detail) event.target.closest("button, input")?.blur(); // or Space would press it again
      this.stage.refresh();
    };
    for (const dialog of $$("dialog")) dialog.onclick = () => dialog.close();
  }

  /** A mouse points by hovering and goes on by clicking. A finger points by tapping and goes on by swiping. */
  listenToStage() {
    const { stage, route, camera } = this;
    const isFinger = (event) => event.pointerType === "touch";
    camera.addEventListener("swipe", ({ detail }) => route.turn(detail));
    camera.addEventListener("tap", ({ detail }) => {
      if (isFinger(detail)) stage.pointing.point(detail) || this.wake();
      else if (camera.zoom === 1) route.turn(1);
    });
    $("#words").onpointerdown = (event) => {
      if (isFinger(event)) camera.press(event);
    };
    $("main").onpointermove = (event) => {
      if (isFinger(event)) return;
      this.wake();
      if ($("#stage").contains(event.target) && !event.buttons && !stage.change) stage.pointing.point(event);
    };
    $("#stage").onpointerleave = (event) => {
      if (!isFinger(event)) stage.pointing.focus(null);
    };
    calm.onchange = () => this.clock.seek(this.clock.at);
    stage.addEventListener("view", () => this.describe());
    stage.addEventListener("frame", () => this.showTime());
  }

  describe() {
    const { view, index, views } = this.stage;
    const { title = "", description = "", words = [], notes = "", slide } = view;
    this.say([["h1", title], ...words]);
    $("#stage").setAttribute("aria-label", description || title);
    $("#notes").textContent = notes;
    $("#count").textContent = `${slide} / ${this.route.slides.length}`;
    $("#count").setAttribute("aria-label", `Slide ${slide} of ${this.route.slides.length}. All slides`);
    $("#back").disabled = index === 0;
    $("#next").disabled = index === views.length - 1;
    $("#scenario").value = view.scenario?.[0];
    $("#transport").classList.toggle("idle", !this.clock.record.run_s);
    for (const button of $$("#shows button")) button.setAttribute("aria-pressed", button.value === view.show);
    for (const link of $$("#contents a")) link.setAttribute("aria-current", +link.dataset.number === slide);
  }

  /** What is already there stays, so that a screen reader announces only what a click has added. */
  say(words) {
    const had = $$("#words > *");
    const isLine = (line, tag, text) => line.localName === tag && line.textContent === text;
    const lines = words.map(([tag, text]) => had.find((line) => isLine(line, tag, text)) ?? html(tag, text));
    for (const line of had) if (!lines.includes(line)) line.remove();
    for (const [place, line] of lines.entries()) {
      const there = $("#words").children[place] ?? null;
      if (line !== there) $("#words").insertBefore(line, there);
    }
  }

  showTime() {
    const { at, isPlaying } = this.clock;
    const label = isPlaying ? "Pause" : "Play";
    const time = timeText(at, this.stage.view.duration);
    $("#time").value = at;
    $("#time").style.setProperty("--played", `${100 * at}%`);
    $("#fit").disabled = this.camera.zoom === 1;
    if ($("#clock").textContent !== time) $("#clock").textContent = time;
    if (!isPlaying) $("#time").setAttribute("aria-valuetext", time || `${Math.round(100 * at)} %`);
    if ($("#play").title !== label) for (const name of ["title", "aria-label"]) $("#play").setAttribute(name, label);
  }

  listSlides() {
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

/** As "1.20 / 4.08 ms", always equally wide. A slide has no `duration`, since it may be hiding its result. */
function timeText(at, duration) {
  if (!duration) return "";
  const [whole] = duration.split(" ");
  const now = (at * whole.replaceAll(",", "")).toFixed(whole.split(".")[1]?.length ?? 0);
  return `${now.padStart(whole.length, "\u2007")} / ${duration}`;
}
