// The Ice tab: the ice page, and a theatre that takes its place while a model plays.
import { IceView } from "../shared/ice.js";
import { button } from "../shared/icons.js";
import { Player } from "./player.js";
import { Theatre } from "./run-view.js";

export class IceTab {
  #ice;

  constructor(setup) {
    const theatre = new Theatre(setup);
    const maze = () => ({ level_index: this.#ice.level });
    const options = {
      name: "ice",
      title: "Or watch a model",
      verb: "Watch",
      script: "scripted/optimal",
      pace: 2,
      maze,
    };
    const player = new Player(setup, theatre, options);
    const back = button("left", "Play it yourself", () => player.show(null));
    theatre.lead.replaceChildren(back);
    this.#ice = new IceView(player.element);
    this.element = this.#ice.element;
    this.element.append(theatre.stage, theatre.report);
    this.#ice.onchoose = () => player.show(null);
    player.onchange = () => {
      theatre.stage.hidden = theatre.report.hidden = !player.run;
      back.disabled = player.isBusy;
      this.#ice.giveWay({ hidden: Boolean(player.run), locked: player.isBusy });
    };
    player.onchange();
  }

  enter() {
    this.#ice.enter();
  }
}
