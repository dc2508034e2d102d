// One row of the transcript. It is given other frames as the list scrolls, which costs less than making new rows.
import { h, setText } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { swatch } from "../shared/legend.js";
import { callList } from "./reason.js";
import { inPageWords, OUR_WORDS } from "./wording.js";

export const ROW_HEIGHT = 26;

const SHAPES = {
  task: "info",
  words: "speech",
  call: "code",
  cut: "scissors",
  trouble: "warning",
  verdict: "flag",
  end: "stop",
};
const CAUSES = {
  new: ["visited", ""],
  repeat_unknown: ["repeated", "repeat"],
  repeat_in_context: ["repeated", "repeat"],
  repeat_evicted: ["forgotten", "evicted"],
  illegal: ["fault", ""],
};

export class Row {
  #listId;
  #index = -1;
  #markIsOf = null;
  #number = h("span.number");
  #mark = h("span.mark");
  #title = h("span.title");
  #line = h("span.line");
  #tokens = h("span.tokens", { title: "Tokens in context" });

  constructor(listId, onpick) {
    this.#listId = listId;
    const parts = [this.#number, this.#mark, this.#title, this.#line, this.#tokens];
    this.element = h(".entry", { role: "option", onclick: () => onpick(this.#index) }, parts);
    this.element.style.height = `${ROW_HEIGHT}px`;
  }

  show(frames, index, cursor) {
    Object.assign(this.element, { ariaSelected: index === cursor, ariaSetSize: frames.length });
    this.element.classList.toggle("ahead", index > cursor);
    if (index === this.#index) return;
    this.#index = index;
    const { kind, title, line, cause, dropped, used, now } = frames[index];
    const [tile, remark = ""] = CAUSES[cause] ?? [];
    Object.assign(this.element, { id: `${this.#listId}-${index}`, ariaPosInSet: index + 1 });
    setText(this.#number, cause ? count(now.calls) : "");
    setText(this.#title, title);
    const words = dropped?.length ? `dropped ${callList(dropped)}` : (line ?? remark);
    setText(this.#line, OUR_WORDS.includes(kind) ? inPageWords(words) : words);
    setText(this.#tokens, used ? count(used) : "");
    if (this.#markIsOf === (tile ?? kind)) return;
    this.#markIsOf = tile ?? kind;
    this.element.dataset.kind = kind;
    this.#mark.replaceChildren(tile ? swatch(tile) : icon(SHAPES[kind]));
  }
}
