// A sheet that marks itself.
import { add, addButton } from "../show/web/dom.js";
import { markPaper } from "../show/web/marking.js";

const SIGNS = { right: "✓ ", carried: "✓ ", wrong: "✗ ", unreadable: "", missing: "" };

/** Adds one problem to `host`, with the `saved` texts in its boxes. It calls `onType(texts)`, and returns `{ mark() }`. */
export function mountProblem(host, { statement, solution, questions }, rules, saved, onType) {
  add(host, "div").innerHTML = statement; // from Python, which has escaped it
  const rows = questions.map((question) => addRow(host, question));
  const bar = add(host, "div", { class: "bar" });
  addButton(bar, "mark", "Mark", "Or press Enter in a box", () => mark(false));
  addButton(bar, "hint", "Hint", "For the first box that is still empty", () => mark(true));
  const score = add(bar, "b", { "aria-live": "polite" });
  const worked = add(host, "details");
  add(worked, "summary", {}, "The worked solution");
  add(worked, "div").innerHTML = solution;
  const typed = () => rows.map(({ input }) => input.value);

  function mark(wantsHint) {
    const marks = markPaper(questions, typed(), rules, true);
    const firstEmpty = marks.findIndex(({ outcome }) => outcome === "missing");
    for (const [i, { outcome, feedback }] of marks.entries()) {
      const isSilent = outcome === "missing" && !(wantsHint && i === firstEmpty);
      rows[i].feedback.textContent = isSilent ? "" : SIGNS[outcome] + feedback;
      rows[i].feedback.className = `feedback ${outcome}`;
    }
    const earned = marks.filter(({ outcome }) => outcome === "right" || outcome === "carried");
    score.textContent = `${earned.length} of ${marks.length} marks`;
  }

  for (const [i, { input, feedback }] of rows.entries()) {
    input.value = saved[i] ?? "";
    input.oninput = () => {
      feedback.textContent = score.textContent = "";
      onType(typed());
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      mark(false);
      if (!feedback.matches(".wrong, .unreadable")) rows[i + 1]?.input.focus();
    };
  }
  return { mark: () => mark(false) };
}

function addRow(host, { label, shape }) {
  const row = add(host, "div", { class: "answer" });
  const placeholder = shape.length ? "as in 1 2; 3 4" : "";
  const attributes = { type: "text", placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = add(add(row, "label", {}, `${label} =`), "input", attributes);
  return { input, feedback: add(row, "p", { class: "feedback", "aria-live": "polite" }) };
}

function remembered(key, texts) {
  try {
    if (texts) localStorage.setItem(key, JSON.stringify(texts));
    return JSON.parse(localStorage.getItem(key)) ?? [];
  } catch {
    return []; // a browser may keep nothing for a file
  }
}

export function fillWindow({ title, meaning, problems, rules }) {
  const page = add(document.body, "main", { class: "chalkgrad exercises" });
  add(page, "h1", {}, title);
  add(page, "p", {}, meaning);
  for (const [i, problem] of problems.entries()) {
    const section = add(page, "section");
    add(section, "h2", {}, `${i + 1}. ${problem.title}`);
    const key = `chalkgrad: ${title}: ${problem.title}`;
    mountProblem(section, problem, rules, remembered(key), (texts) => remembered(key, texts));
  }
}
