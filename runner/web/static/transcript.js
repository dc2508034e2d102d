// The frames as a list. Only the rows in view exist, and only the chosen one's full text is fetched.
import { clamp, h, oncePerFrame, setText, sleep } from "../shared/dom.js";
import { button, icon } from "../shared/icons.js";
import { reasonFor } from "./reason.js";
import { Row, ROW_HEIGHT } from "./row.js";
import { inPageWords, OUR_WORDS } from "./wording.js";

const SPARE_ROWS = 2;
const TEXT_PAUSE = 120;
const RETRY_PAUSE = 1000;
let made = 0;

export class Transcript {
  #id = `transcript-${made++}`;
  #onpick;
  #textOf;
  #frames = [];
  #cursor = -1;
  #rows = [];
  #height = 0;
  #isFetching = false;
  #sheet = h(".sheet");
  #list = h(".transcript", { role: "listbox", tabindex: 0, "aria-label": "Transcript" }, this.#sheet);
  #text = h("pre.text", { tabindex: 0, role: "region", "aria-label": "Full text" });
  #reason = h(".reason", { role: "note", "aria-label": "Reason" });
  #nextRepeat = button("down", "Next repeat", () => this.#toNextRepeat());
  #empty;
  #layOutSoon = oncePerFrame(() => this.#layOut());

  constructor(idle, onpick, textOf) {
    [this.#onpick, this.#textOf] = [onpick, textOf];
    this.#empty = h(".empty", icon("speech"), h("p", idle));
    this.#list.addEventListener("scroll", this.#layOutSoon);
    this.#list.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => {
      this.#height = this.#list.clientHeight;
      this.#reveal();
    }).observe(this.#list);
    const heading = h(".heading", h("h2", "Transcript"), this.#nextRepeat);
    this.element = h("section.block.fill.record", heading, this.#empty, this.#list, this.#reason, this.#text);
  }

  clear() {
    [this.#frames, this.#cursor] = [[], -1];
    this.#rows = [];
    this.#sheet.replaceChildren();
    setText(this.#text, "");
    this.#reason.replaceChildren();
    this.#list.hidden = this.#text.hidden = this.#nextRepeat.hidden = true;
    this.#empty.hidden = false;
  }

  show(frames, cursor) {
    const moved = cursor !== this.#cursor;
    [this.#frames, this.#cursor] = [frames, cursor];
    this.#list.hidden = this.#text.hidden = false;
    this.#empty.hidden = true;
    this.#sheet.style.height = `${frames.length * ROW_HEIGHT}px`;
    this.#nextRepeat.hidden = !frames.at(-1).now.repeats;
    if (!moved) return this.#layOut();
    this.#reason.replaceChildren(...reasonFor(frames, cursor, this.#onpick));
    this.#reveal();
    this.#fetchText();
  }

  /** After the last comes the first. */
  #toNextRepeat() {
    const after = (start) => this.#frames.findIndex(({ earlier }, index) => index > start && earlier !== undefined);
    const next = after(this.#cursor);
    this.#onpick(next < 0 ? after(-1) : next);
  }

  #reveal() {
    const top = this.#cursor * ROW_HEIGHT;
    const margin = Math.min(2 * ROW_HEIGHT, this.#height / 3);
    this.#list.scrollTop = clamp(this.#list.scrollTop, top + ROW_HEIGHT + margin - this.#height, top - margin);
    this.#layOut();
  }

  #layOut() {
    const { scrollTop } = this.#list;
    const total = this.#frames.length;
    const room = Math.min(total, Math.ceil(this.#height / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const first = clamp(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0, total - room);
    while (this.#rows.length > room) this.#rows.pop().element.remove();
    while (this.#rows.length < room) {
      this.#rows.push(new Row(this.#id, this.#onpick));
      this.#sheet.append(this.#rows.at(-1).element);
    }
    this.#rows.forEach((row, place) => row.show(this.#frames, first + place, this.#cursor));
    this.#sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.#list.classList.toggle("scrolled", scrollTop > 0);
    this.#list.setAttribute("aria-activedescendant", `${this.#id}-${this.#cursor}`);
  }

  #key(event) {
    const page = Math.floor(this.#height / ROW_HEIGHT);
    const all = this.#frames.length;
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -all, End: all }[event.key];
    if (!step) return;
    event.preventDefault();
    this.#onpick(this.#cursor + step);
  }

  /** One request at a time, for wherever the cursor is by then. */
  async #fetchText() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    for (let shown; this.#frames[this.#cursor] && shown !== this.#frames[this.#cursor]; await sleep(TEXT_PAUSE)) {
      const frames = this.#frames;
      shown = frames[this.#cursor];
      const text = await this.#textOf(this.#cursor).catch((error) => error);
      if (frames !== this.#frames) continue;
      if (text instanceof Error) {
        setText(this.#text, text.message);
        shown = null;
        await sleep(RETRY_PAUSE);
      } else setText(this.#text, OUR_WORDS.includes(shown.kind) ? inPageWords(text) : text);
    }
    this.#isFetching = false;
  }
}
