// The ice game. It keeps only the level, its board and the moves; the server says what they lead to.
import { get, post } from "./api.js";
import { Board } from "./board.js";
import { h, section, setText } from "./dom.js";
import { dimensions, plural } from "./format.js";
import { IceReport } from "./ice-report.js";
import { button, iconButton } from "./icons.js";
import { showLegend } from "./legend.js";
import { LevelPicker } from "./level-picker.js";
import { unpackScene } from "./scene.js";
import { inOrder } from "./shell.js";
import { showNote } from "./status.js";
import { tabMemory } from "./storage.js";

const WAYS = ["left", "up", "down", "right"];
const RETRY_MILLISECONDS = 1000;

export class IceView {
  /** Called when the user picks a level. */
  onchoose = () => {};
  #stage;
  #position = tabMemory.get("ice") ?? { level: 0, moves: [] };
  #levels = null;
  #retry;
  #queue = inOrder();
  #board = new Board("The ice board. The prompt panel has it as text.");
  #report = new IceReport();
  #picker = new LevelPicker(
    (level) => this.#choose(level),
    () => this.#board.canvas.focus({ preventScroll: true }),
  );
  #title = h("h2.stage-title");
  #advice = h("p.note", { role: "status" });
  #legend = h("ul.legend");
  #pad = WAYS.map((way) => iconButton(way, `Slide ${way}`, () => this.#slide(way)));
  #commands = {
    u: () => this.#change(({ level, moves }) => ({ level, moves: moves.slice(0, -1) })),
    r: () => this.#change(({ level }) => ({ level, moves: [] })),
    h: () => this.#queue(() => this.#hint()),
    n: () => this.#change(({ level }) => ({ level: level + 1, moves: [] })),
    p: () => this.#change(({ level }) => ({ level: level - 1, moves: [] })),
  };

  /** `extras` go under the list of levels. */
  constructor(...extras) {
    const command = (shape, label, key) => button(shape, [label, h("kbd", key.toUpperCase())], this.#commands[key]);
    this.#board.canvas.tabIndex = 0;
    this.#stage = h(
      "section.stage",
      h(".toolbar", this.#title, this.#legend),
      this.#board.element,
      h(".advice", this.#advice),
      h(
        ".ice-controls",
        h(".row", command("undo", "Undo", "u"), command("reset", "Reset", "r")),
        h(".pad", this.#pad),
        h(".row", command("bulb", "Hint", "h"), command("right", "Next", "n")),
      ),
    );
    const sidebar = h("aside.panel.setup", section("Levels", this.#picker.element), ...extras);
    this.element = h("main.view.ice", sidebar, this.#stage, this.#report.element);
    addEventListener("keydown", (event) => this.#key(event));
  }

  get level() {
    return this.#position.level;
  }

  enter() {
    this.#change((kept) => kept);
  }

  /** Lets something else use the room beside the levels. While `locked`, no other level can be chosen. */
  giveWay({ hidden, locked }) {
    this.#stage.hidden = this.#report.element.hidden = hidden;
    this.#picker.element.disabled = locked;
  }

  #choose(level) {
    this.onchoose();
    this.#change(() => ({ level, moves: [] }));
  }

  #key(event) {
    const isTyping = event.target.matches?.("input, select, textarea, dialog *");
    if (!this.#stage.offsetParent || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const way = WAYS.find((name) => key === `arrow${name}`);
    if (way && !event.target.matches?.("pre")) this.#slide(way);
    else if (Object.hasOwn(this.#commands, key)) this.#commands[key]();
    else return;
    event.preventDefault();
  }

  #slide(way) {
    this.#change(({ level, moves }) => ({ level, moves: [...moves, way] }));
  }

  #change(next) {
    this.#queue(() => {
      const { level, moves } = next(this.#position);
      return this.#go({ level, moves, board: level === this.#position.level ? this.#position.board : null });
    });
  }

  #ask(path) {
    const { level, moves } = this.#position;
    return post(path, { level_index: level, moves: moves.join(" ") });
  }

  /** Gives the state, or null where the server has not told it. The position is then kept, and asked for again. */
  async #go(position) {
    clearTimeout(this.#retry);
    this.#remember(position);
    try {
      const state = await this.#ask("ice/state");
      const isSameBoard = state.board === position.board;
      if (!isSameBoard || !this.#levels) await this.#listLevels();
      if (isSameBoard || !position.board) return await this.#show(state);
      await this.#go({ level: position.level, moves: [], board: state.board });
      this.#advise("warn", "The server has other levels now, so the game begins afresh.");
    } catch (error) {
      this.#advise("bad", `${error.message} Your moves are kept.`);
      this.#retry = setTimeout(() => this.#change((kept) => kept), RETRY_MILLISECONDS);
    }
    return null;
  }

  #remember(position) {
    this.#position = position;
    tabMemory.set("ice", position);
  }

  /** A server that was started again may have another level file. */
  async #listLevels() {
    const { levels } = await get("ice/levels");
    if (JSON.stringify(levels) !== JSON.stringify(this.#levels)) this.#picker.fill(levels);
    this.#levels = levels;
  }

  async #show(state) {
    const level = this.#levels[state.observation.level_index];
    const slide = state.board === this.#position.board;
    const moves = state.history.map((step) => step.direction);
    this.#remember({ level: level.level_index, moves, board: state.board });
    this.#board.show(await unpackScene(state.scene), { slide });
    this.#picker.show(level);
    setText(this.#title, `Level ${level.level_index} · ${dimensions(level)} · ${plural(level.players, "piece")}`);
    showLegend(this.#legend, this.#board);
    this.#report.show(state);
    this.#advise(...ending(state));
    return state;
  }

  async #hint() {
    const state = await this.#go(this.#position);
    if (state?.status !== "live") return;
    const { direction, moves_left: needed } = await this.#ask("ice/hint");
    const way = direction?.toLowerCase();
    const { max_steps: limit, step_count: used } = state.observation;
    const shortest = needed && `The shortest way from here takes ${plural(needed, "move")}`;
    if (way) this.#advise("plain", `Slide ${way}. ${shortest}.`, way);
    else if (needed) this.#advise("warn", `${shortest}, and the limit leaves ${limit - used}. Undo or reset.`);
    else this.#advise("warn", "There is no solution from here. Undo or reset.");
  }

  #advise(tone, text, way) {
    showNote(this.#advice, tone, text);
    this.#pad.forEach((key, index) => key.classList.toggle("primary", WAYS[index] === way));
  }
}

function ending({ status, history, optimum }) {
  if (status === "solved") {
    const best =
      history.length === optimum ? " None is shorter." : optimum ? ` The shortest way takes ${optimum}.` : "";
    return ["good", `Solved in ${plural(history.length, "move")}.${best}`];
  }
  if (status === "truncated") return ["warn", "That was the last step allowed. Undo or reset."];
  return ["plain", history.length ? "" : "Use the arrow keys. Every piece has to come to rest on an exit."];
}
