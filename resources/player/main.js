// Unpacks the recording and its fonts, and starts the player.

try {
  const store = await Store.read($("#recording").textContent);
  for (const { family, weight, data } of store.fonts) {
    document.fonts.add(await new FontFace(family, bytesOf(data), { weight }).load());
  }
  $("main").hidden = false;
  new Controls(new Stage(store));
} catch (error) {
  $("main").hidden = true;
  $("#failure").hidden = false;
  throw error;
}
