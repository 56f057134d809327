// Unpacks the recording and its fonts, and starts the player.

try {
  const store = await Store.read($("#recording").textContent);
  for (const { family, weight, data } of store.fonts) {
    const font = new FontFace(family, bytesOf(data), { weight });
    await font.load().then(
      () => document.fonts.add(font),
      () => {},
    ); // if it is refused, another stands in
  }
  $("main").hidden = false;
  const stage = new Stage(store);
  const route = new Route(stage);
  new Keys(stage, route, new Controls(stage, route));
  route.start();
} catch (error) {
  $("main").hidden = true;
  $("#failure").hidden = false;
  throw error;
}
