// The three tabs. The address says which is open, so a reload comes back to it.
import { get } from "../shared/api.js";
import { h, setText, sleep } from "../shared/dom.js";
import { plural, titleCase } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { action, masthead, rewordErrors } from "../shared/shell.js";
import { IceTab } from "./ice-tab.js";
import { SolveTab } from "./solve-tab.js";
import { WatchTab } from "./watch-tab.js";
import { inPageWords } from "./wording.js";

const TABS = { solve: SolveTab, ice: IceTab, watch: WatchTab };
const links = Object.fromEntries(
  Object.keys(TABS).map((name) => [name, h("a", { href: `#${name}` }, titleCase(name))]),
);
const made = {};
const RUNS_MILLISECONDS = 2000;
const runCount = h("span");
const running = h("a.status.running", { hidden: true, "data-tone": "active" }, icon("busy"), runCount);

function route(setup) {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(TABS, wanted) ? wanted : "solve";
  if (!made[name]) {
    made[name] = new TABS[name](setup);
    document.body.append(made[name].element);
  }
  for (const [other, tab] of Object.entries(made)) {
    tab.element.hidden = other !== name;
    links[other].ariaCurrent = other === name ? "page" : null;
  }
  if (name === wanted) links[name].href = location.hash;
  document.title = `${titleCase(name)} · maze-mcp`;
  made[name].enter?.(new URLSearchParams(query));
}

/** Whichever tab is open, the masthead leads to the runs that are going on. */
async function followRuns(setup) {
  for (;;) {
    const live = setup.runs.filter(({ live }) => live);
    running.hidden = !live.length;
    running.href = `#watch?${new URLSearchParams(live.length === 1 ? { run: live[0].run } : {})}`;
    setText(runCount, `${plural(live.length, "run")} going on`);
    await sleep(RUNS_MILLISECONDS);
    setup.runs = (await get("api/setup").catch(() => null))?.runs ?? [];
  }
}

rewordErrors(inPageWords);
document.body.append(masthead(h("nav.tabs", { "aria-label": "Views" }, Object.values(links)), running));
action(async () => {
  const setup = await get("api/setup");
  addEventListener("hashchange", () => route(setup));
  route(setup);
  followRuns(setup);
})();
