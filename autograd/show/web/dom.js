// Helpers for elements and numbers.

const SVG = "http://www.w3.org/2000/svg";

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A new last child of `parent`. Its `text` is never read as markup. */
export function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  element.textContent = text;
  return parent.appendChild(set(element, attributes));
}

export function addButton(parent, name, text, title, onclick) {
  return Object.assign(add(parent, "button", { type: "button", class: name, title }, text), { onclick });
}

/** Calls `redraw` whenever `element` gets a new size, as when it is first shown. */
export function onResize(element, redraw) {
  new ResizeObserver(() => element.clientWidth && redraw()).observe(element);
}

/** Runs `actions[key]` for the keys pressed in `target`, but leaves each control the keys that it needs. */
export function onKeys(target, actions, signal) {
  const listener = (event) => {
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    const control = event.composedPath()[0];
    const isTyping = control.isContentEditable || control.matches?.("textarea, select, input:not([type=range])");
    const isPressing = key === " " && control.matches?.("button, summary");
    if (!actions[key] || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (isPressing || (isTyping && !key.startsWith("Page"))) return;
    event.preventDefault();
    actions[key]();
  };
  target.addEventListener("keydown", listener, { signal });
}

/** Makes a part of a drawing work as a button does. */
export function asButton(element, label, press) {
  set(element, { role: "button", tabindex: 0, "aria-label": label });
  element.addEventListener("click", press);
  onKeys(element, { Enter: press, " ": press });
}

export const clamp = (x, low, high) => Math.max(low, Math.min(high, x));

/** The straight-line map that takes `low` to `from`, and `high` to `to`. */
export const scale = (low, high, from, to) => (x) => from + ((x - low) / (high - low || 1)) * (to - from);

/** A number to three digits. */
export function short(x) {
  const rounded = Number(x.toPrecision(3));
  const isExtreme = x !== 0 && (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e5);
  return (isExtreme ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
}
