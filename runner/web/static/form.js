// A form's controls, whose values outlive a reload but not a restart of the server with other flags.
import { h } from "../shared/dom.js";
import { tabMemory } from "../shared/storage.js";

export const choice = (name, options) =>
  h(
    "select",
    { name },
    options.map((option) => h("option", option)),
  );
export const number = (name, attributes) => h("input", { name, type: "number", ...attributes });
export const isScript = (model) => model.trim().startsWith("scripted/");

export class Form {
  /** Without a `key` it remembers nothing. */
  constructor(key, presets, onsubmit, ...children) {
    const submit = (event) => {
      event.preventDefault();
      onsubmit();
    };
    const remember = () => key && tabMemory.set(key, Object.fromEntries(this.#entries()));
    this.element = h("form.block", { onsubmit: submit, oninput: remember }, ...children);
    this.fill({ ...presets, ...tabMemory.get(key) });
  }

  fill(values) {
    for (const control of this.element.elements) if (control.name in values) control.value = values[control.name] ?? "";
  }

  #entries() {
    return [...this.element.elements].filter(({ name }) => name).map(({ name, value }) => [name, value.trim()]);
  }

  /** Empty fields are left out, and the server chooses. */
  get values() {
    return Object.fromEntries(this.#entries().filter(([, value]) => value !== ""));
  }
}
