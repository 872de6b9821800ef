// A box for code, with numbered lines. Tab leaves it, as it does any other control.
import { add } from "../../../../autograd/show/web/dom.js";

/** Calls `onChange(text)`. Returns `{ show(text), mark(line) }`, where a line of null marks none. */
export function mountEditor(parent, onChange) {
  const root = add(parent, "div", { class: "editor" });
  const numbers = add(root, "div", { class: "numbers", "aria-hidden": "true" });
  const plain = { wrap: "off", spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  const box = add(root, "textarea", { ...plain, "aria-label": "Your code" });

  function mark(line) {
    const all = box.value.split("\n").map((_, i) => `${i + 1}\n`);
    numbers.replaceChildren(all.slice(0, line ? line - 1 : all.length).join(""));
    if (line) {
      add(numbers, "mark", {}, all[line - 1]);
      numbers.append(all.slice(line).join(""));
      const top = (line - 1) * Number.parseFloat(getComputedStyle(box).lineHeight);
      if (top < box.scrollTop || top > box.scrollTop + box.clientHeight - 40) box.scrollTop = top - box.clientHeight / 2;
    }
    numbers.scrollTop = box.scrollTop;
  }

  function keepIndent(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing) return;
    const line = box.value.slice(0, box.selectionStart).split("\n").at(-1);
    const indent = line.match(/^ */)[0] + (line.trimEnd().endsWith(":") ? "    " : "");
    // Only this way of inserting can be undone with Ctrl+Z.
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  function show(text) {
    box.value = text;
    mark(null);
  }

  box.addEventListener("keydown", keepIndent);
  box.addEventListener("scroll", () => numbers.scrollTo(0, box.scrollTop));
  box.addEventListener("input", () => {
    mark(null);
    onChange(box.value);
  });
  return { show, mark };
}
