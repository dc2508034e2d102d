// Edits the maze on a board. Cells change at once; the server is told at the end of each stroke.
import { clamp, h, setText } from "../shared/dom.js";
import { ARROWS } from "../shared/gestures.js";
import { button, iconButton } from "../shared/icons.js";
import { TILE, TILE_NAMES } from "../shared/palette.js";

const TOOLS = [
  { label: "Walls", shape: "pencil", cursor: "crosshair" },
  { label: "Entry", shape: "entry", cursor: "cell", end: TILE.ENTRY },
  { label: "Exit", shape: "flag", cursor: "cell", end: TILE.EXIT },
  { label: "Pan", shape: "move", cursor: "", pans: true },
];
const END_KEYS = { s: TILE.ENTRY, e: TILE.EXIT };
const isEnd = (tile) => tile === TILE.ENTRY || tile === TILE.EXIT;

export class Editor {
  #board;
  #onedit;
  #tool = TOOLS[0];
  /** `before` has what each cell of the stroke held; `tile` is what the stroke lays. */
  #stroke = null;
  /** For each thing done, a function that undoes it. */
  #undos = [];
  #buttons = TOOLS.map((tool) => button(tool.shape, h("span.label", tool.label), () => this.#choose(tool)));
  #undoButton = iconButton("undo", "Undo the last edit", () => this.#undo());
  #voice = h("span.unseen", { role: "status" });

  /** `onedit` gets the arguments of api/draft/edit. */
  constructor(board, onedit) {
    [this.#board, this.#onedit] = [board, onedit];
    this.element = h(".row", h(".button-group", this.#buttons), this.#undoButton, this.#voice);
    board.canvas.addEventListener("blur", () => board.mark({ cursor: null }));
    this.#choose(this.#tool);
    this.#undoButton.disabled = true;
  }

  get cursorStyle() {
    return this.#tool.cursor;
  }

  remember(undo) {
    this.#undos.push(undo);
    this.#undoButton.disabled = false;
  }

  press(cell) {
    return !this.#tool.pans && this.#begin(cell, this.#tool.end);
  }

  drag(cell) {
    if (!this.#stroke) return;
    const { last, tile } = this.#stroke;
    // A quick hand skips cells. The line goes in orthogonal steps, so that a corridor can be walked.
    for (let at = [...last]; !isEnd(tile) && String(at) !== String(cell); this.#lay(at)) {
      const axis = Number(Math.abs(cell[1] - at[1]) > Math.abs(cell[0] - at[0]));
      at[axis] += Math.sign(cell[axis] - at[axis]);
    }
    this.#lay(cell);
    this.#stroke.last = cell;
  }

  release({ cancelled }) {
    const before = this.#stroke?.before;
    this.#stroke = null;
    if (!before?.size) return;
    if (cancelled) return this.#restore(before);
    this.remember(() => {
      this.#restore(before);
      this.#report(before);
    });
    this.#report(before);
  }

  key(event) {
    const cursor = this.#board.marks.cursor;
    if (!this.#board.tiles || event.altKey || event.shiftKey) return false;
    if (event.ctrlKey || event.metaKey) {
      if (event.key !== "z") return false;
      this.#undo();
    } else if (this.#tool.pans) return false;
    else if (event.key in ARROWS) this.#moveCursor(ARROWS[event.key]);
    else if (cursor && (event.key === " " || event.key === "Enter" || event.key in END_KEYS)) {
      this.#begin(cursor, END_KEYS[event.key] ?? this.#tool.end);
      this.release({ cancelled: false });
      this.#moveCursor([0, 0]);
    } else return false;
    return true;
  }

  #choose(tool) {
    this.#tool = tool;
    this.#buttons.forEach((each, index) => (each.ariaPressed = TOOLS[index] === tool));
    this.#board.canvas.style.cursor = tool.cursor;
  }

  #begin(cell, end) {
    const { tiles } = this.#board;
    if (!tiles.contains(cell)) return false;
    const under = tiles.values[tiles.indexOf(cell)];
    const tile = isEnd(under) ? under : (end ?? (under === TILE.WALL ? TILE.OPEN : TILE.WALL));
    this.#stroke = { before: new Map(), tile, last: cell };
    this.#lay(cell);
    return true;
  }

  #lay(cell) {
    const { tiles } = this.#board;
    const { before, tile } = this.#stroke;
    const index = tiles.indexOf(cell);
    if (!tiles.contains(cell) || isEnd(tiles.values[index]) || tiles.values[index] === tile) return;
    if (isEnd(tile)) {
      this.#restore(before); // An end that is dragged over walls leaves them standing.
      before.clear();
      const old = this.#find(tile);
      before.set(old, tile);
      tiles.set(old, TILE.OPEN);
    }
    if (!before.has(index)) before.set(index, tiles.values[index]);
    tiles.set(index, tile);
    this.#board.redraw();
  }

  #find(end) {
    const { landmarks, values } = this.#board.tiles;
    return [...landmarks].find((index) => values[index] === end);
  }

  #restore(before) {
    for (const [index, tile] of before) this.#board.tiles.set(index, tile);
    this.#board.redraw();
  }

  #undo() {
    this.#undos.pop()?.();
    this.#undoButton.disabled = !this.#undos.length;
  }

  #report(changed) {
    const holding = (tile) => [...changed.keys()].filter((index) => this.#board.tiles.values[index] === tile).join(" ");
    const [entry, exit] = [TILE.ENTRY, TILE.EXIT].map((end) => String(this.#find(end)));
    this.#onedit({ walls: holding(TILE.WALL), opens: holding(TILE.OPEN), entry, exit });
  }

  /** The cursor first appears on the entry. */
  #moveCursor([dx, dy]) {
    const { tiles, marks, camera } = this.#board;
    const [x, y] = marks.cursor ? [marks.cursor[0] + dx, marks.cursor[1] + dy] : tiles.cellOf(this.#find(TILE.ENTRY));
    const cursor = [clamp(x, 0, tiles.width - 1), clamp(y, 0, tiles.height - 1)];
    camera.bringIntoView(cursor);
    this.#board.mark({ cursor });
    setText(this.#voice, `${cursor.join(", ")}: ${TILE_NAMES[tiles.values[tiles.indexOf(cursor)]]}`);
  }
}
