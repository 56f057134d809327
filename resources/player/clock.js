// The time of the run on show, as a share `at` of it. After its end it rests, and then starts again.

const calm = matchMedia("(prefers-reduced-motion: reduce)");

class Clock {
  at = 0;
  isPlaying = false;
  isStill = false; // it shows the still picture, and has not been moved since
  isWanted = true; // the reader has not paused it

  /** A reader who has paused, or has asked for less motion, gets the still picture. */
  open(record, isPaused) {
    this.record = record;
    this.rested_s = 0;
    this.stopsAt = Infinity;
    this.isPlaying = this.isWanted && !isPaused && !calm.matches && record.run_s > 0;
    this.isStill = !this.isPlaying;
    this.at = this.isStill ? record.still : 0;
  }

  /** Plays on from where it is, and stands still at the moment of the still picture. */
  stepFrom(at) {
    if (calm.matches || at >= this.record.still) return;
    Object.assign(this, { at, isPlaying: true, isStill: false, stopsAt: this.record.still });
  }

  advance(passed_s) {
    if (!this.isPlaying) return;
    const at = this.at + passed_s / this.record.run_s;
    if (at >= this.stopsAt) return this.open(this.record, true);
    this.rested_s = at < 1 ? 0 : this.rested_s + (at - 1) * this.record.run_s;
    this.at = this.rested_s > this.record.rest_s ? (this.rested_s - this.record.rest_s) / this.record.run_s : at;
    this.at = Math.min(this.at, 1);
  }

  toggle() {
    if (!this.record.run_s) return;
    this.isWanted = this.isPlaying = !this.isPlaying;
    this.isStill = false;
    this.stopsAt = Infinity;
  }

  seek(at) {
    Object.assign(this, { at: clamp(at, 0, 1), isPlaying: false, isStill: false });
  }

  /** To the next or the last step of the data, or else by a fiftieth of the run. */
  step(direction) {
    const ahead = this.record.steps.filter((at) => direction * (at - this.at) > 1e-6);
    this.seek(this.record.steps.length ? (ahead.at(direction > 0 ? 0 : -1) ?? this.at) : this.at + direction / 50);
  }
}
