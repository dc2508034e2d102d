// The Watch tab: a list, and beside it a run, an episode, a benchmark's report, or an invitation.
import { address } from "../shared/api.js";
import { h, setText } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { mazeLine } from "./gauges.js";
import { RunList } from "./run-list.js";
import { RunView } from "./run-view.js";

export class WatchTab {
  #runList = new RunList();
  #runView;
  #showing = null;
  #place = {};
  #title = h("h2.stage-title");
  #spread = h("section.spread");

  constructor(setup) {
    const runView = (this.#runView = new RunView(setup));
    runView.lead.append(this.#title);
    runView.onnews = () => setText(this.#title, runView.summary ? mazeLine(runView.summary) : "");
    this.#runList.onlisting = ({ report }) => report && !this.#place.run && this.#showReport(this.#place.folder ?? "");
    this.element = h("main.view.watch", this.#runList.element, runView.stage, runView.report, this.#spread);
  }

  enter(query) {
    const { run, episode } = (this.#place = Object.fromEntries(query));
    if (run || episode) this.#showPlay(run ? { run } : { episode });
    else this.#show("nothing", invitation);
    this.#runList.show(this.#place);
  }

  #showPlay(source) {
    if (!this.#show(JSON.stringify(source))) return;
    setText(this.#title, "");
    this.#runView.open(source);
    this.#runView.stage.scrollIntoView({ block: "nearest" });
  }

  #showReport(folder) {
    const src = address("api/report", { folder });
    this.#show(src, () => [
      h(
        ".toolbar",
        h("h2.stage-title", folder || "Report"),
        h("a.button", { href: src, target: "_blank" }, icon("open"), "Open in a tab"),
      ),
      h("iframe", { src, sandbox: true, title: "Benchmark report" }),
    ]);
  }

  /** Makes way for the runView, or for what `content` gives. Says whether that is a change. */
  #show(what, content) {
    if (what === this.#showing) return false;
    this.#showing = what;
    this.#runView.close();
    this.#runView.stage.hidden = this.#runView.report.hidden = Boolean(content);
    this.#spread.hidden = !content;
    this.#spread.replaceChildren(...(content?.() ?? []));
    return true;
  }
}

function invitation() {
  const words = "Replay a run call by call, follow an MCP client while it plays, or open a benchmark's report.";
  return [h(".empty", icon("logo"), h("h3", "Choose something to watch"), h("p", words))];
}
