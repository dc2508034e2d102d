// Who plays, and the buttons that start and stop a run. The run is shown in a runView.
import { post } from "../shared/api.js";
import { field, h, setText } from "../shared/dom.js";
import { button, icon } from "../shared/icons.js";
import { action } from "../shared/shell.js";
import { showNote } from "../shared/status.js";
import { tabMemory } from "../shared/storage.js";
import { askConsent } from "./consent.js";
import { choice, Form, number } from "./form.js";

/** Turns a second; 0 is no limit. */
const PACES = [1, 2, 5, 15, 50, 150, 0];

export class Player {
  /** Called when `run` or `isBusy` may have changed. */
  onchange = () => {};
  run = null;
  #starting = false;
  #hasMaze = true;
  #runView;
  #maze;
  #key;
  #form;
  #paceLabel = h("span.soft", { "aria-hidden": "true" });
  #pace = h("input", {
    name: "pace",
    type: "range",
    min: 0,
    max: PACES.length - 1,
    onchange: action(() => this.#sendPace()),
  });
  #paceField = field(["Pace", this.#paceLabel], this.#pace);
  #costField = field("Spending limit, $", number("max_cost", { min: 0, step: "any", required: true }));
  #notice = h("p.note");
  #go;
  #stop = button(
    "stop",
    "Stop",
    action(() => post("api/stop", { run: this.run })),
  );

  /** `maze` gives the arguments that name what to play. */
  constructor(setup, runView, { name, title, verb, script, pace, maze }) {
    [this.#runView, this.#maze, this.#key] = [runView, maze, `${setup.session}:${name}-run`];
    this.#go = h("button.primary", icon("play"), verb);
    const model = setup.player.model === "scripted/dfs" ? script : setup.player.model;
    this.#form = new Form(
      `${setup.session}:${name}-player`,
      { ...setup.player, model, pace: PACES.indexOf(pace) },
      () => this.start(),
      h("h2", title),
      field(
        "Model",
        h("input", { name: "model", list: `${name}-models`, required: true, spellcheck: "false", autocomplete: "off" }),
      ),
      h(
        "datalist",
        { id: `${name}-models` },
        [...new Set([script, ...setup.models])].map((option) => h("option", option)),
      ),
      this.#notice,
      h(
        ".row.even",
        field("Window", number("context_window", { min: 1, placeholder: setup.default_window })),
        field("Strategy", choice("strategy", setup.strategies)),
      ),
      this.#paceField,
      this.#costField,
      h(".row.even", this.#go, this.#stop),
    );
    this.element = this.#form.element;
    this.element.addEventListener("input", () => this.#refresh());
    runView.onnews = () => this.#refresh();
    this.show(tabMemory.get(this.#key));
  }

  get isBusy() {
    return this.#starting || this.#runView.canStop;
  }

  set hasMaze(has) {
    this.#hasMaze = has;
    this.#refresh();
  }

  start = action(async () => {
    if (this.isBusy || !this.#hasMaze) return;
    this.#starting = true;
    this.#refresh();
    try {
      const { pace, ...choices } = this.#form.values;
      const { plan, forecast } = await post("api/plan", { ...(await this.#maze()), ...choices });
      const confirmed = Boolean(forecast) && (await askConsent(forecast));
      if (forecast && !confirmed) return;
      const { run } = await post("api/start", { plan, confirmed, pace: PACES[pace] });
      await this.show(run);
      scrollTo(0, 0);
    } finally {
      this.#starting = false;
      this.#refresh();
      // The button that was pressed lost the focus when it was disabled.
      const next = this.#runView.canStop ? this.#stop : this.#go;
      if (document.activeElement === document.body) next.focus({ preventScroll: true });
    }
  });

  /** Has the runView show this run, or none. */
  async show(run) {
    this.run = run;
    tabMemory.set(this.#key, run);
    const opened = run ? this.#runView.open({ run }) : this.#runView.close();
    this.#refresh();
    await opened;
  }

  async #sendPace() {
    if (this.#runView.canStop) await post("api/pace", { run: this.run, pace: PACES[this.#pace.value] });
  }

  #refresh() {
    const isScript = Boolean(this.#form.values.model?.startsWith("scripted/"));
    const pace = PACES[this.#pace.value];
    this.#pace.ariaValueText = pace ? `${pace} ${pace === 1 ? "turn" : "turns"} a second` : "full speed";
    setText(this.#paceLabel, this.#pace.ariaValueText);
    this.#paceField.hidden = !isScript;
    this.#costField.hidden = isScript;
    showNote(
      this.#notice,
      "plain",
      isScript ? "A script, not a model. It is free." : "You see the forecast before it starts.",
    );
    this.#go.disabled = this.isBusy || !this.#hasMaze;
    this.#stop.disabled = !this.#runView.canStop;
    this.onchange();
  }
}
