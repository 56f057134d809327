// Finds the view of a slide or a scenario, and keeps the page's address in step with it.
// `#7` is a slide and `#7.2` its second click; `#2-data` is the second scenario, as data.

class Route {
  constructor(stage) {
    Object.assign(this, { stage, views: stage.views });
    this.slides = this.views.filter((view, index) => view.slide && view.slide !== this.views[index - 1]?.slide);
    this.isTalk = this.slides.length > 0 && this.views.length > 1;
    this.hasShows = new Set(this.views.map((view) => view.show)).size > 1;
    this.hasNotes = this.views.some((view) => view.notes);
  }

  start() {
    const usual = this.views.findIndex((view) => view.is_first);
    if (!this.followAddress()) this.stage.open(Math.max(usual, 0));
    this.stage.addEventListener("view", () => this.writeAddress());
    addEventListener("hashchange", () => this.followAddress());
  }

  turn(direction) {
    if (this.isTalk) this.stage.open(this.stage.index + direction);
  }

  /** Whether the talk has that slide. Without so many clicks, it opens after its last. */
  goTo(slide, click = 0) {
    const indices = [...this.views.keys()].filter((index) => this.views[index].slide === slide);
    this.stage.open(indices[click] ?? indices.at(-1));
    return indices.length > 0;
  }

  /** Whether there is such a view. */
  choose({ scenario = this.stage.view.scenario?.[0], show = this.stage.view.show }) {
    const isChosen = (view) => view.scenario?.[0] === scenario && view.show === show && !view.refusal;
    this.stage.open(this.views.findIndex(isChosen));
    return this.views.some(isChosen);
  }

  followAddress() {
    const [, number, click = 0, show] = location.hash.match(/^#(\d+)(?:\.(\d+))?(?:-(load|data))?$/) ?? [];
    return show ? this.choose({ scenario: number - 1, show }) : this.goTo(+number, +click);
  }

  writeAddress() {
    const { slide, scenario, show } = this.stage.view;
    const click = this.stage.index - this.views.findIndex((view) => view.slide === slide);
    const address = scenario ? `#${scenario[0] + 1}-${show}` : `#${slide}${click ? `.${click}` : ""}`;
    try {
      history.replaceState(null, "", address);
    } catch {
      // A sandboxed frame has no address of its own.
    }
  }
}
