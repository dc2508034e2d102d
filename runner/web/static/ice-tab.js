// The Ice tab: the ice page, and a runView that takes its place while a model plays.
import { IceView } from "../shared/ice.js";
import { button } from "../shared/icons.js";
import { Player } from "./player.js";
import { RunView } from "./run-view.js";

export class IceTab {
  #ice;

  constructor(setup) {
    const runView = new RunView(setup);
    const maze = () => ({ level_index: this.#ice.level });
    const options = {
      game: "ice",
      title: "Or watch a model",
      verb: "Watch",
      script: "scripted/optimal",
      pace: 2,
      maze,
    };
    const player = new Player(setup, runView, options);
    const back = button("left", "Play it yourself", () => player.show(null));
    runView.lead.replaceChildren(back);
    this.#ice = new IceView(player.element);
    this.element = this.#ice.element;
    this.element.append(runView.stage, runView.report);
    this.#ice.onchoose = () => player.show(null);
    player.onchange = () => {
      runView.stage.hidden = runView.report.hidden = !player.run;
      back.disabled = player.isBusy;
      this.#ice.giveWay({ hidden: Boolean(player.run), locked: player.isBusy });
    };
    player.restore();
  }

  enter() {
    this.#ice.enter();
  }
}
