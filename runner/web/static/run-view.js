// Shows a run or an episode, live or over, with the maze, the chart, the figures and the transcript on one frame.
import { download, get, post, Unreachable } from "../shared/api.js";
import { Board } from "../shared/board.js";
import { clamp, h } from "../shared/dom.js";
import { Gestures } from "../shared/gestures.js";
import { button, iconButton } from "../shared/icons.js";
import { showLegend } from "../shared/legend.js";
import { unpackScene, unpackTiles } from "../shared/scene.js";
import { action } from "../shared/shell.js";
import { showNote } from "../shared/status.js";
import { newsOf } from "./feed.js";
import { Gauges } from "./gauges.js";
import { NextStep } from "./next-step.js";
import { Scrubber } from "./scrubber.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { inPageWords } from "./wording.js";

const FOLLOWED_CELL = 10;

export class RunView {
  static KEYS = "The maze. Arrow keys pan, plus and minus zoom, and 0 fits it.";
  board = new Board(RunView.KEYS);
  gestures = new Gestures(this.board);
  /** The start of the toolbar, for the tab to fill. */
  lead = h(".row.lead");
  summary = null;
  /** Only for a run that this server plays. */
  controls = null;
  /** The whole scene at the start. */
  maze = null;
  onnews = () => {};
  /** Called with the name of a run that has gone on from the one on show. */
  onstart = () => {};
  #source = null;
  #timeline = null;
  #legendIsOf = null;
  #gauges;
  #transcript;
  #scrubber;
  #legend = h("ul.legend");
  #banner = h("p.note.banner", { role: "status" });
  #fog = toggle("eye", "Show only what the player has seen", (on) => this.#setFog(on));
  #follow = toggle("target", "Follow the player", (on) => on && this.#closeIn());
  #sights = h(".button-group", this.#fog, this.#follow);
  #pictures = h(
    ".button-group",
    ["png", "gif"].map((format) => this.#pictureButton(format)),
  );
  #stop = button(
    "stop",
    "Stop",
    action(() => post("api/stop", this.#source)),
  );

  constructor(setup, idle = "") {
    this.nextStep = new NextStep(setup, (run) => this.onstart(run));
    this.#gauges = new Gauges(setup, this.#stop, this.nextStep.element);
    this.#scrubber = new Scrubber(setup, (frame) => this.#seek(frame));
    const textOf = async (frame) => (await get("api/text", { ...this.#source, frame })).text;
    this.#transcript = new Transcript(idle, (frame) => this.#scrubber.goTo(frame), textOf);
    this.gestures.onpan = () => (this.#follow.ariaPressed = false);
    const toolbar = h(".toolbar", this.lead, h(".row", this.#pictures, this.#sights, this.gestures.buttons));
    this.board.element.append(this.#banner);
    this.stage = h("section.stage", toolbar, this.board.element, this.#legend, this.#scrubber.element);
    this.report = h("aside.panel.report", this.#gauges.element, this.#transcript.element);
    this.close();
  }

  get canStop() {
    return Boolean(this.controls && this.summary.live);
  }

  /** `source` is `{run}` or `{episode}`. Resolves once the first news has come. */
  open(source) {
    this.close();
    this.#source = source;
    for (const half of [this.stage, this.report]) half.classList.add("playing");
    this.stage.ariaBusy = true;
    return new Promise((opened) => this.#watch(source, opened));
  }

  close() {
    this.#source = this.#timeline = this.summary = this.controls = this.maze = null;
    this.stage.ariaBusy = false;
    this.nextStep.show(null);
    this.#pictures.hidden = this.#sights.hidden = this.#stop.hidden = true;
    this.warn(null);
    for (const half of [this.stage, this.report]) half.classList.remove("playing");
    for (const part of [this.#gauges, this.#scrubber, this.#transcript]) part.clear();
  }

  /** Where the columns are stacked, the gauges come first, and the maze under them. */
  reveal() {
    this.#gauges.element.scrollIntoView({ block: "start" });
  }

  /** A maze that nobody plays. */
  showScene(scene) {
    this.board.show(scene);
    showLegend(this.#legend, this.board);
  }

  warn(text) {
    if (this.#banner.textContent !== (text || "")) showNote(this.#banner, "bad", text);
  }

  async #watch(source, opened) {
    for await (const news of newsOf(source, () => !document.hidden && this.stage.offsetParent)) {
      const opening = news.opening && [await unpackScene(news.opening.scene), await unpackTiles(news.opening.whole)];
      if (source !== this.#source) break;
      const failed = news instanceof Error;
      this.warn(failed && inPageWords(news.message));
      if (opening) this.#begin(...opening);
      if (failed) this.#lose(news);
      else this.#take(news);
      this.#stop.hidden = !this.canStop;
      this.nextStep.show(source.run, this.summary);
      this.onnews();
      opened();
    }
    opened();
  }

  #begin(scene, whole) {
    this.maze = { ...scene, tiles: whole };
    this.#timeline = new Timeline(this.board, scene, whole);
    this.#timeline.setFog(this.#fog.ariaPressed === "true");
    this.#sights.hidden = !this.#timeline.hasFog;
    this.#pictures.hidden = false;
    this.#scrubber.clear();
    this.#transcript.clear();
  }

  #take({ frames, total, summary, controls, opening }) {
    const timeline = this.#timeline;
    timeline.append(frames);
    [this.summary, this.controls] = [summary, controls];
    this.stage.ariaBusy = timeline.frames.length < total;
    if (frames.length) this.#scrubber.extend(timeline.frames, summary.window, { jump: Boolean(opening) });
    else this.#render();
  }

  /** A run that was live when last heard of may have ended since, or may not. */
  #lose(error) {
    const status = error instanceof Unreachable ? "no_contact" : "unavailable";
    this.stage.ariaBusy = false;
    if (!this.#timeline) {
      this.board.clear();
      this.#gauges.clear(status);
    } else if (this.summary.live) {
      this.summary = { ...this.summary, status, live: false };
      this.#render();
    }
  }

  #seek(frame) {
    const timeline = this.#timeline;
    if (!timeline) return;
    timeline.seek(clamp(frame, 0, timeline.last));
    if (this.#follow.ariaPressed === "true" && this.board.marks.focus)
      this.board.camera.bringIntoView(this.board.marks.focus);
    this.board.draw();
    this.#render();
  }

  #render() {
    const { frames, cursor, current, hasFog, hasEvictions: evicted } = this.#timeline;
    this.#gauges.show(this.summary, current);
    this.#transcript.show(frames, cursor);
    // The legend searches all the tiles, so it is redone only when it may differ.
    const { trail, fault } = current.now;
    const keyed = hasFog ? ["ENTRY", "EXIT", "VISITED", "REPEATED", evicted && "FORGOTTEN"] : [];
    const state = [this.#timeline, this.#fog.ariaPressed, trail.length > 0, Boolean(fault), evicted];
    if (state.some((part, index) => part !== this.#legendIsOf?.[index])) showLegend(this.#legend, this.board, keyed);
    this.#legendIsOf = state;
  }

  #setFog(on) {
    this.#timeline.setFog(on);
    this.#render();
  }

  #closeIn() {
    const { camera } = this.board;
    camera.zoom(Math.max(1, FOLLOWED_CELL / camera.size));
    this.#seek(this.#timeline.cursor);
  }

  #pictureButton(format) {
    const save = action(async ({ currentTarget: pressed }) => {
      const name = Object.values(this.#source)[0].replaceAll("/", "-");
      pressed.ariaBusy = true;
      await download("api/picture", { ...this.#source, format }, `${name}.${format}`).finally(
        () => (pressed.ariaBusy = false),
      );
    });
    const element = button(format === "png" ? "download" : null, format.toUpperCase(), save);
    element.title = element.ariaLabel = `Download a ${format.toUpperCase()}`;
    return element;
  }
}

function toggle(shape, label, onchange) {
  const element = iconButton(shape, label, () => {
    element.ariaPressed = element.ariaPressed !== "true";
    onchange(element.ariaPressed === "true");
  });
  element.ariaPressed = false;
  return element;
}
