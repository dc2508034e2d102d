// What stands above a frame's full text: why a call is a repeat, or what a cut dropped.
import { h } from "../shared/dom.js";
import { count, plural } from "../shared/format.js";
import { button } from "../shared/icons.js";

const MOST_RANGES = 12;
const WHY = {
  repeat_in_context: "was still in the context",
  repeat_evicted: "had been cut from the context",
  repeat_unknown: "may or may not have been in the client's context",
};

/** The children of the element that explains this frame. `onpick` goes to another. */
export function reasonFor(frames, index, onpick) {
  const { cause, earlier, turns_back: back, dropped, line } = frames[index];
  if (dropped) {
    const rest = line ? "This stands in their place:" : "No summary stands in their place.";
    return [
      h("p", dropped.length ? `It dropped the replies to ${callList(dropped)}. ${rest}` : "It dropped no reply."),
    ];
  }
  if (earlier === undefined) return [];
  const call = `call ${count(frames[earlier].now.calls)}`;
  return [
    h("p", `Repeats ${call}${back ? ` (${plural(back, "turn")} earlier)` : ""}. That reply ${WHY[cause]}.`),
    button("up", `Go to ${call}`, () => onpick(earlier)),
  ];
}

/** Such as "calls 1–40, 43". */
export function callList(numbers) {
  const ranges = [];
  for (const number of numbers) {
    if (ranges.at(-1)?.[1] === number - 1) ranges.at(-1)[1] = number;
    else ranges.push([number, number]);
  }
  const named = ranges.map(([first, last]) => (first === last ? count(first) : `${count(first)}–${count(last)}`));
  const more = ranges.length > MOST_RANGES ? `, … (${count(numbers.length)} in all)` : "";
  return `${numbers.length === 1 ? "call" : "calls"} ${named.slice(0, MOST_RANGES).join(", ")}${more}`;
}
