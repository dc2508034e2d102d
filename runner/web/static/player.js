// Who plays, and the buttons that start and stop a run. The run is shown in a runView.
import { post } from "../shared/api.js";
import { field, h, setText } from "../shared/dom.js";
import { button, icon } from "../shared/icons.js";
import { action } from "../shared/shell.js";
import { showNote } from "../shared/status.js";
import { tabMemory } from "../shared/storage.js";
import { launch } from "./consent.js";
import { Form, isScript, number } from "./form.js";
import { StrategyField } from "./strategy-field.js";

/** Turns a second; 0 is no limit. */
const PACES = [1, 2, 5, 15, 50, 150, 0];

export class Player {
  /** Called when `run` or `isBusy` may have changed. */
  onchange = () => {};
  run = null;
  #starting = false;
  #hasMaze = true;
  #setup;
  #runView;
  #game;
  #maze;
  #key;
  #form;
  #strategies;
  #verb;
  #paceLabel = h("span.soft", { "aria-hidden": "true" });
  #pace = h("input", {
    name: "pace",
    type: "range",
    min: 0,
    max: PACES.length - 1,
    onchange: action(() => this.#sendPace()),
  });
  #paceField = field(["Pace", this.#paceLabel], this.#pace);
  #costField = field("Spending limit, $", number("max_cost", { min: 0, step: "any" }));
  #notice = h("p.note");
  #goLabel = h("span");
  #go = h("button.primary", icon("play"), this.#goLabel);
  #stop = button(
    "stop",
    "Stop",
    action(() => post("api/stop", { run: this.run })),
  );

  /** `maze` gives the arguments that name what to play. */
  constructor(setup, runView, { game, title, verb, script, pace, maze }) {
    [this.#setup, this.#runView, this.#game, this.#maze, this.#verb] = [setup, runView, game, maze, verb];
    this.#key = `${setup.session}:${game}-run`;
    this.#strategies = new StrategyField(setup);
    const model = setup.player.model === "scripted/dfs" ? script : setup.player.model;
    this.#form = new Form(
      `${setup.session}:${game}-player`,
      { ...setup.player, model, pace: PACES.indexOf(pace) },
      () => this.start(),
      h("h2", title),
      field(
        "Model",
        h("input", { name: "model", list: `${game}-models`, required: true, spellcheck: "false", autocomplete: "off" }),
      ),
      h(
        "datalist",
        { id: `${game}-models` },
        [...new Set([script, ...setup.models])].map((option) => h("option", option)),
      ),
      this.#notice,
      h(
        ".row.even",
        field("Window", number("context_window", { min: 1, placeholder: setup.default_window })),
        this.#strategies.element,
      ),
      this.#strategies.help,
      this.#paceField,
      this.#costField,
      h(".row.even", this.#go, this.#stop),
    );
    this.element = this.#form.element;
    this.element.addEventListener("input", () => this.#refresh());
    this.element.addEventListener("change", () => this.#strategies.fit(this.#form.values));
    this.element.elements.max_cost.placeholder = setup.player.max_cost;
    this.#strategies.fit(this.#form.values);
    runView.onnews = () => {
      if (runView.canStop && this.#stop.disabled) this.#showInForce();
      this.#refresh();
    };
    runView.onstart = (run) => this.show(run);
    runView.nextStep.pace = () => PACES[this.#pace.value];
  }

  /** Shows the run that the user would look for: one that is going on, or this tab's last, or the server's last. */
  restore() {
    const remembered = tabMemory.get(this.#key);
    const runs = this.#setup.runs.filter(({ game }) => game === this.#game);
    const live = runs.filter(({ live }) => live).map(({ run }) => run);
    return this.show(live.includes(remembered) ? remembered : (live[0] ?? remembered ?? runs[0]?.run));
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
      if (isScript(choices.model ?? "")) delete choices.max_cost;
      const run = await launch({ ...(await this.#maze()), ...choices }, PACES[pace]);
      if (!run) return;
      await this.show(run);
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
    tabMemory.set(this.#key, run ?? "");
    const opened = run ? this.#runView.open({ run }) : this.#runView.close();
    this.#refresh();
    await opened;
    if (run) scrollTo(0, 0);
  }

  /** The run may have been started in another tab, or have gone on with other settings. */
  #showInForce() {
    const { summary, controls } = this.#runView;
    const { model, strategy, window, max_cost } = summary;
    this.#form.fill({ model, strategy, max_cost, context_window: window === this.#setup.default_window ? "" : window });
    if (PACES.includes(controls.pace)) this.#pace.value = PACES.indexOf(controls.pace);
    this.#strategies.fit(this.#form.values);
  }

  async #sendPace() {
    if (this.#runView.canStop) await post("api/pace", { run: this.run, pace: PACES[this.#pace.value] });
  }

  #refresh() {
    const { model, strategy, context_window: window, max_cost: cap } = this.element.elements;
    const isFree = isScript(model.value);
    const pace = PACES[this.#pace.value];
    this.#pace.ariaValueText = pace ? `${pace} ${pace === 1 ? "turn" : "turns"} a second` : "full speed";
    setText(this.#paceLabel, this.#pace.ariaValueText);
    this.#paceField.hidden = !isFree;
    this.#costField.hidden = isFree;
    for (const control of [model, strategy, window]) control.disabled = this.isBusy;
    cap.disabled = this.isBusy || isFree;
    const paid = this.#runView.canStop
      ? "To change the limit, stop and go on."
      : "You see the forecast before it starts.";
    showNote(this.#notice, "plain", isFree ? "A script, not a model. It is free." : paid);
    const canGoOn = Boolean(this.#runView.summary?.way_on);
    setText(this.#goLabel, canGoOn ? "Start over" : this.#verb);
    this.#go.classList.toggle("primary", !canGoOn);
    this.#go.disabled = this.isBusy || !this.#hasMaze;
    this.#stop.disabled = !this.#runView.canStop;
    this.onchange();
  }
}
