// The keys, which are those of the application's talks where it has the same command.

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", PageUp: "Page Up", Escape: "Esc", "-": "−" };

class Keys {
  typed = "";

  constructor(stage, route, controls) {
    const { clock, camera } = stage;
    const { isTalk } = route;
    const otherShow = () => ({ show: stage.view.show === "data" ? "load" : "data" });
    // Some keys, what they do, the doing of it, and whether this page offers it.
    this.rows = [
      [["ArrowRight", " ", "PageDown", "ArrowDown"], "Next", () => route.turn(1), isTalk],
      [["ArrowLeft", "PageUp", "ArrowUp", "Backspace"], "Back", () => route.turn(-1), isTalk],
      [["Home"], "The first slide", () => route.goTo(1), isTalk],
      [["End"], "The last slide", () => route.goTo(route.slides.length), isTalk],
      [["Enter"], "After a number: that slide", () => (this.typed ? route.goTo(+this.typed) : route.turn(1)), isTalk],
      [["g"], "All slides", () => controls.listSlides(), isTalk],
      [["n"], "Notes", () => controls.toggleNotes(), route.hasNotes],
      [["b", "."], "Black screen", () => $("main").classList.toggle("black"), isTalk],
      [isTalk ? ["p"] : ["p", " "], "Pause or play", () => clock.toggle(), true],
      [isTalk ? ["["] : ["[", "ArrowLeft"], "A step back", () => clock.step(-1), true],
      [isTalk ? ["]"] : ["]", "ArrowRight"], "A step forward", () => clock.step(1), true],
      [["d"], "The data, or the load", () => route.choose(otherShow()), route.hasShows],
      [["+", "="], "Zoom in", () => camera.move(1.4), true],
      [["-"], "Zoom out", () => camera.move(1 / 1.4), true],
      [["r", "Escape"], "Fit to the window", () => camera.fit(), true],
      [["f"], "Full screen", () => controls.toggleFullScreen(), document.fullscreenEnabled],
      [["?"], "These keys", () => $("#keys").showModal(), true],
    ].filter((row) => row.at(-1));
    for (const [keys, does] of this.rows) {
      const names = keys.slice(0, 2).map((key) => KEY_NAMES[key] ?? key[0].toUpperCase() + key.slice(1));
      $("#keys dl").append(html("dt", names.join(" or ")), html("dd", does));
    }
    addEventListener("keydown", (event) => {
      this.press(event);
      stage.refresh();
    });
  }

  press(event) {
    const { target, ctrlKey, altKey, metaKey } = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isShortcut = metaKey || ctrlKey !== altKey; // AltGr, which some keyboards need for brackets, is both
    const isControls = target.matches("select") || (target.matches("button") && [" ", "Enter"].includes(key));
    const isScrolling = target === $("#notes") && ["ArrowUp", "ArrowDown"].includes(key);
    if (isShortcut || isControls || isScrolling || $("dialog[open]")) return;
    if (/^\d$/.test(key)) {
      this.typed += key;
      return;
    }
    const meant = (target === $("#time") && { ArrowLeft: "[", ArrowRight: "]" }[key]) || key;
    const [keys, , act] = this.rows.find(([keys]) => keys.includes(meant)) ?? [];
    if (act) {
      event.preventDefault();
      if (!keys.includes("b")) $("main").classList.remove("black");
      act();
    }
    this.typed = "";
  }
}
