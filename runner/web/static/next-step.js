// What to do about a run that stopped short: go on, with a new limit where it needs one, or fork it with a strategy.
import { field, h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { action } from "../shared/shell.js";
import { launch } from "./consent.js";
import { Form, isScript, number } from "./form.js";
import { StrategyField } from "./strategy-field.js";

export class NextStep {
  /** A script's turns a second; 0 is no limit. */
  pace = () => 0;
  element = h(".next-step");
  #setup;
  #onstart;
  #shown = null;

  /** `onstart` gets the name of the run that goes on, which for a fork is a new one. */
  constructor(setup, onstart) {
    [this.#setup, this.#onstart] = [setup, onstart];
  }

  /** The form is made again only for other news, so that what the user has typed stays. */
  show(run, summary) {
    const shown = summary?.way_on ? JSON.stringify([run, summary]) : null;
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.element.replaceChildren(...(shown ? [this.#form(run, summary)] : []));
  }

  #form(run, { way_on: changes, model, status, strategy, window, max_cost: cap }) {
    const strategies = changes.strategy && new StrategyField(this.#setup);
    const go = h("button.primary", icon("play"), strategies ? "Fork" : "Go on");
    const start = action(async () => {
      go.disabled = true;
      const started = await launch({ run, ...form.values }, this.pace()).finally(() => (go.disabled = false));
      if (started) await this.#onstart(started);
    });
    const presets = {
      max_cost: status === "budget_exceeded" ? Math.max(2 * cap, 0.1) : cap,
      strategy: strategy === changes.strategy ? "notes" : changes.strategy,
      context_window: window,
    };
    const form = new Form(
      null,
      presets,
      start,
      strategies && [
        h(".row.even", strategies.element, field("Window", number("context_window", { min: 1 }))),
        strategies.help,
      ],
      h(".row.even", !isScript(model) && field("New limit in all, $", number("max_cost", { min: 0, step: "any" })), go),
      h("p.help", outlook(changes)),
    );
    const fit = () => strategies?.fit({ model, ...form.values });
    form.element.addEventListener("change", fit);
    fit();
    return form.element;
  }
}

function outlook({ strategy, max_turns: turns, max_stall: stall }) {
  if (strategy) return "A fork is a new run from the last turn that fitted. This one stays as it is.";
  if (turns) return `It goes on from here, up to ${count(turns)} turns in all.`;
  if (stall) return `It goes on from here, until ${count(stall)} calls in a row show nothing new.`;
  return "It goes on from its last call.";
}
