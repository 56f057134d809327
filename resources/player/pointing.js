// Pointing at a device or a link veils the rest, and gives the words that export/html/targets.py has kept for it.

const REACH_PX = { mouse: 4, finger: 12 };
const AROUND = [
  [0, 0],
  [0, 0.5],
  [0.5, 0],
  [0, -0.5],
  [-0.5, 0],
  [0.7, 0.7],
  [-0.7, 0.7],
  [0.7, -0.7],
  [-0.7, -0.7],
];
const LEAST_WIDTH = 4; // at which a link is hit, in the page's units
const HAIRLINE = 2.5; // a thinner link is traced over, or it would be lost among its neighbours
const TIP_GAP_PX = 16;

class Pointing {
  targets = new Map();
  target = null;

  constructor(store) {
    this.store = store;
    this.tips = remembering((part) => store.text(part).split("\f"));
  }

  /** The outlines are built when first pointed at, which keeps a change of slide quick. */
  offer(records) {
    this.records = records;
    this.targets.clear();
    $("#targets").replaceChildren();
    this.focus(null);
  }

  build() {
    for (const record of this.records.splice(0)) {
      const drawing = this.store.drawing(record.outlines);
      const ends = this.store.rows(record.ends);
      const all = [...drawing.children];
      for (const [index, element] of all.entries()) {
        this.targets.set(element, { record, all, ends, index });
        if (element.dataset.width) element.setAttribute("stroke-width", Math.max(element.dataset.width, LEAST_WIDTH));
      }
      $("#targets").append(clipped(drawing, record.area));
    }
  }

  look(camera) {
    for (const id of ["#targets", "#focus"]) $(id).setAttribute("viewBox", camera.box.join(" "));
  }

  /** Whether there is anything at a point of the window. */
  point({ x, y, pointerType }) {
    this.build();
    this.pointer = { x, y, isFinger: pointerType === "touch" };
    this.focus(this.near(x, y, this.pointer.isFinger ? REACH_PX.finger : REACH_PX.mouse));
    this.show(this.at);
    this.place();
    return Boolean(this.target);
  }

  near(x, y, reach) {
    for (const [across, down] of AROUND) {
      const element = document.elementFromPoint(x + across * reach, y + down * reach);
      const target = this.targets.get(element) ?? this.targets.get(element?.parentNode);
      if (target) return target;
    }
    return null;
  }

  /** A device is shown with its links and their far ends, and a link with its two ends. */
  focus(target) {
    if (target === this.target) return;
    this.target = target;
    $("#focus").classList.toggle("shown", Boolean(target));
    $("#tip").hidden = !target;
    if (!target) return;
    const { all, ends, index, record } = target;
    const links = [...ends.keys()].filter((link) => link === index || ends[link].includes(index));
    const shown = [...new Set([index, ...links, ...links.flatMap((link) => ends[link])])].filter((each) => each >= 0);
    const widthOf = (each) => +(all[each].dataset.width ?? 0);
    const isTraced = (each) => (widthOf(each) ? widthOf(each) < HAIRLINE : each === index);
    const copy = (each, width) => {
      const element = all[each].cloneNode(true);
      element.setAttribute("stroke-width", width);
      return element;
    };
    const traced = svg("g");
    traced.append(...shown.filter(isTraced).map((each) => copy(each, widthOf(each) ? 1.4 : 3)));
    $("#holes g").replaceChildren(...shown.map((each) => copy(each, widthOf(each) + 1)));
    $("#ends g").replaceChildren(...shown.filter((each) => !widthOf(each)).map((each) => copy(each, 0)));
    setBox($("#veil"), record.area);
    $("#traced").replaceChildren(clipped(traced, record.area));
  }

  show(at) {
    this.at = at;
    if (!this.target) return;
    const { record, index } = this.target;
    const [span] = locate(record.starts, at);
    const words = `${this.tips(record.tips[span])[index]}\n${record.provisos[span]}`.trim();
    if (words === this.words) return;
    this.words = words;
    $("#tip").replaceChildren(...words.split("\n").map((line) => html("div", line)));
    this.place();
  }

  /** Beside a mouse and above a finger, within the window. An upright phone has room under the picture. */
  place() {
    const { x, y, isFinger } = this.pointer;
    const { offsetWidth: width, offsetHeight: height, style } = $("#tip");
    const [above, below] = [y - height - TIP_GAP_PX * (1 + isFinger), y + TIP_GAP_PX * (1 + isFinger)];
    const under = $("#stage").getBoundingClientRect().bottom + 8;
    const beside = (isFinger && above > 0) || below + height > innerHeight ? above : below;
    const top = isFinger && under + height < innerHeight ? under : beside;
    const left = clamp(isFinger ? x - width / 2 : x + TIP_GAP_PX, 8, innerWidth - width - 8);
    style.translate = `${Math.round(left)}px ${Math.round(Math.max(top, 0))}px`;
  }
}
