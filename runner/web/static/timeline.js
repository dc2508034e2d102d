// The frames of a play, and a board that can be wound to any of them by applying or undoing their changes.
import { TILE } from "../shared/palette.js";

export class Timeline {
  /** Each with `undo`, and with `now`: how everything stood after it. */
  frames = [];
  cursor = 0;
  hasEvictions = false;
  #board;
  #whole;
  #shown;
  #latest;
  #now;
  #fog = false;

  /** `scene` is what the player was shown at the start, and `whole` has all the tiles. */
  constructor(board, scene, whole) {
    [this.#board, this.#whole, this.#shown, this.#latest] = [board, whole, scene.tiles, scene.tiles.slice()];
    this.hasFog = scene.tiles.includes(TILE.UNSEEN);
    this.#now = { focus: scene.focus, pieces: scene.pieces, trail: [], fault: null, words: "", calls: 0, repeats: 0 };
    board.show({ ...scene, tiles: whole });
  }

  get last() {
    return this.frames.length - 1;
  }

  get current() {
    return this.frames[this.cursor];
  }

  append(frames) {
    for (const frame of frames) {
      const { tiles = [], cause } = frame;
      const undo = [];
      for (let at = 0; at < tiles.length; at += 2) {
        undo.unshift(tiles[at], this.#latest[tiles[at]]);
        this.#latest[tiles[at]] = tiles[at + 1];
      }
      const now = { ...this.#now };
      if (cause) Object.assign(now, { calls: now.calls + 1, trail: [], fault: null });
      if (frame.earlier) now.repeats += 1;
      this.hasEvictions ||= cause === "repeat_evicted";
      if (frame.trail) now.fault = null;
      for (const name of ["focus", "pieces", "trail", "fault", "words"]) now[name] = frame[name] ?? now[name];
      this.#now = now;
      this.frames.push({ ...frame, tiles, undo, now });
    }
  }

  seek(target) {
    const slide = Math.abs(target - this.cursor) <= 2;
    while (this.cursor < target) this.#lay(this.frames[++this.cursor].tiles);
    while (this.cursor > target) this.#lay(this.frames[this.cursor--].undo);
    const { focus, pieces, trail, fault } = this.current.now;
    this.#board.mark({ focus, pieces, trail, fault }, { slide });
  }

  /** With fog, the board shows only what the player had been shown. */
  setFog(fog) {
    if (fog === this.#fog) return;
    this.#fog = fog;
    this.#shown.forEach((tile, index) => tile === TILE.UNSEEN && this.#draw(index));
    this.#board.redraw();
  }

  #lay(changes) {
    for (let at = 0; at < changes.length; at += 2) {
      this.#shown[changes[at]] = changes[at + 1];
      this.#draw(changes[at]);
    }
  }

  #draw(index) {
    const isHidden = this.#shown[index] === TILE.UNSEEN;
    this.#board.tiles.set(index, isHidden && !this.#fog ? this.#whole[index] : this.#shown[index]);
  }
}
