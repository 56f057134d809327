"""One web page that plays a diagram or a talk. Its player is in `resources/player/`."""
