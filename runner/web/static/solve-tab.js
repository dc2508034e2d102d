// The Solve tab. Its board shows either the maze that is being edited, or a run on it.
import { download, get, post } from "../shared/api.js";
import { field, h } from "../shared/dom.js";
import { dimensions, plural } from "../shared/format.js";
import { button, icon } from "../shared/icons.js";
import { unpackScene } from "../shared/scene.js";
import { action, inOrder } from "../shared/shell.js";
import { showNote } from "../shared/status.js";
import { tabMemory } from "../shared/storage.js";
import { Editor } from "./editor.js";
import { choice, Form, number } from "./form.js";
import { Player } from "./player.js";
import { RunView } from "./run-view.js";

const KEYS = "The maze. Arrow keys move a cursor, Space toggles a wall, S and E place the entry and the exit.";

export class SolveTab {
  #draft;
  #key;
  #queue = inOrder();
  #runView;
  #editor;
  #player;
  #form;
  #facts = h("p.note", { role: "status", "aria-label": "Maze" });
  #origin = h("span.origin");
  #picker = h("input", { type: "file", hidden: true, onchange: () => this.#load() });
  #generate = h("button", icon("reset"), "Generate");
  #loadButton = button("upload", "Load", () => this.#picker.click());
  #back = button("pencil", "Edit the maze", () => this.#queue(() => this.#reopen()));

  constructor(setup) {
    this.#key = `${setup.session}:draft`;
    this.#runView = new RunView(setup, "Press Solve, and each call appears here.");
    this.#editor = new Editor(this.#runView.board, (edit) => this.#edit(this.#draft, edit));
    this.#runView.lead.replaceChildren(this.#editor.element, this.#back);
    this.#form = this.#mazeForm(setup);
    const maze = async () => (await this.#queue(() => {}), { draft: this.#draft });
    const options = { name: "solve", title: "Player", verb: "Solve", script: "scripted/dfs", pace: 50, maze };
    this.#player = new Player(setup, this.#runView, options);
    this.#player.onchange = () => this.#refresh();
    const sidebar = h("aside.panel.setup", this.#form.element, this.#player.element);
    this.element = h("main.view.solve", sidebar, this.#runView.stage, this.#runView.report);
    this.#player.hasMaze = false;
    this.#queue(() => this.#restore()).then(() => setup.auto_solve && this.#player.start());
  }

  #mazeForm(setup) {
    const side = (name) => number(name, { required: true });
    const save = action(() => download("api/draft/text", { draft: this.#draft }, "maze.txt"));
    return new Form(
      `${setup.session}:maze`,
      setup.maze,
      () => this.#queue(() => this.#carve()),
      h(".heading", h("h2", "Maze"), this.#origin),
      h(".row.even", field("Width", side("width")), field("Height", side("height"))),
      h(
        ".row.even",
        field("Seed", h("input", { name: "seed", inputmode: "numeric", placeholder: "random", autocomplete: "off" })),
        field("Carving", choice("algorithm", setup.algorithms)),
      ),
      this.#generate,
      h(".row.even", this.#loadButton, button("download", "Save", save), this.#picker),
      this.#facts,
    );
  }

  /** After a reload: the same maze, under the run if there is one. */
  async #restore() {
    const draft = tabMemory.get(this.#key);
    const kept = draft && (await get("api/draft", { draft }).catch(() => null));
    const reply = kept ?? (await post("api/draft/generate", this.#form.values));
    await (this.#player.run ? this.#adopt(reply) : this.#display(reply));
  }

  async #carve() {
    this.#runView.stage.ariaBusy = true;
    const reply = await post("api/draft/generate", this.#form.values).finally(
      () => (this.#runView.stage.ariaBusy = false),
    );
    await this.#display(reply);
    this.#runView.board.camera.fit();
  }

  #load() {
    const [file] = this.#picker.files;
    this.#picker.value = "";
    if (file) this.#queue(async () => this.#display(await post("api/draft/load", { content: await inBase64(file) })));
  }

  async #reopen() {
    await this.#display(await get("api/draft", { draft: this.#draft }));
    this.#runView.board.canvas.focus({ preventScroll: true });
  }

  /** Another maze may have taken this one's place by the time that the edit is sent. */
  #edit(draft, edit) {
    this.#queue(async () => draft === this.#draft && this.#tell(await post("api/draft/edit", { draft, ...edit })));
  }

  #adopt(reply) {
    this.#draft = reply.draft;
    tabMemory.set(this.#key, reply.draft);
    this.#origin.title = dimensions(reply.scene);
    this.#tell(reply);
  }

  async #display(reply) {
    const scene = await unpackScene(reply.scene);
    await this.#player.show(null);
    this.#runView.showScene(scene);
    this.#editor.forget();
    this.#adopt(reply);
  }

  #tell({ shortest, seed, edited }) {
    this.#origin.textContent = edited ? "edited" : seed === null ? "from a file" : `seed ${seed}`;
    if (shortest === null) showNote(this.#facts, "bad", "No solution: the exit is cut off.");
    else showNote(this.#facts, "good", `Solvable in ${plural(shortest, "move")}.`);
    this.#runView.warn(shortest === null && "This maze has no solution");
    this.#player.hasMaze = shortest !== null;
  }

  #refresh() {
    const { run, isBusy } = this.#player;
    const { canvas } = this.#runView.board;
    const editing = !run && !isBusy;
    this.#runView.gestures.tool = editing ? this.#editor : null;
    canvas.style.cursor = editing ? this.#editor.cursorStyle : "";
    canvas.ariaLabel = editing ? KEYS : RunView.KEYS;
    this.#editor.element.hidden = Boolean(run);
    this.#back.hidden = !run;
    this.#back.disabled = this.#generate.disabled = this.#loadButton.disabled = isBusy;
  }
}

/** The server works out the encoding, as it does for any maze file. */
function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}.`));
    reader.readAsDataURL(file);
  });
}
