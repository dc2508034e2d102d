// The choice of a context strategy: only those that the player can use, and a line on the chosen one.
import { post } from "../shared/api.js";
import { field, h, setText } from "../shared/dom.js";
import { choice } from "./form.js";
import { STRATEGY_HELP } from "./wording.js";

export class StrategyField {
  #select;
  #asked = null;
  help = h("p.help");

  constructor(setup) {
    this.#select = choice("strategy", setup.strategies);
    this.#select.addEventListener("input", () => this.#explain());
    this.element = field("Strategy", this.#select);
  }

  /** A chosen strategy that the player cannot use stays in the list, so that no choice changes unseen. */
  async fit({ model, context_window }) {
    this.#explain();
    const asked = (this.#asked = { model, context_window });
    const reply = await post("api/strategies", asked).catch(() => null);
    if (!reply || asked !== this.#asked) return;
    for (const option of this.#select.options) option.hidden = !reply.strategies.includes(option.value);
    this.#explain();
  }

  #explain() {
    const [{ value, hidden }] = this.#select.selectedOptions;
    const help = STRATEGY_HELP[value] ?? "Your own strategy.";
    setText(this.help, hidden ? "This model and window cannot use this strategy." : help);
  }
}
