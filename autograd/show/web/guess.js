// Guess first: before a step is shown, the learner may type its number.
import { add, addButton } from "./dom.js";
import { markPaper } from "./marking.js";

/**
 * Adds a form to `host`, and the button that switches it on to `tools`. `go(step)` moves the player.
 * Returns `{ load(picture), show(step), isAsking() }`.
 */
export function mountGuess(host, tools, go) {
  const form = add(host, "div", { class: "guess", hidden: "" });
  const label = add(form, "label");
  const prompt = add(label, "span");
  const input = add(label, "input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  addButton(form, "check", "Check", "Enter", check);
  addButton(form, "tell", "Show me", "Page Down", () => go(step + 1));
  const feedback = add(form, "p", { "aria-live": "polite" });
  const toggle = addButton(tools, "guessing", "Guess", "Type each delta before it is shown", switchOver);
  let [picture, step, isOn] = [null, 0, false];
  const question = () => picture.guesses[step + 1];

  function switchOver() {
    toggle.ariaPressed = isOn = !isOn;
    const first = Number(Object.keys(picture.guesses)[0]);
    go(isOn && !question() ? first - 1 : step);
    if (isOn) input.focus({ preventScroll: true });
  }

  function check() {
    if (!question()) return;
    const [{ outcome, feedback: words }] = markPaper([question()], [input.value], picture.rules, true);
    if (outcome === "right") go(step + 1);
    feedback.textContent = words;
    feedback.className = outcome;
    if (question()) input.select();
  }

  function show(now) {
    step = now;
    form.hidden = !isOn;
    for (const control of form.querySelectorAll("input, button")) control.style.visibility = question() ? "" : "hidden";
    const isOver = Object.keys(picture.guesses).every((frame) => frame <= step);
    const waiting = isOver ? "There is no more to guess." : "Go on to the next step.";
    prompt.textContent = question() ? `What is ${question().label}?` : waiting;
    input.placeholder = ["", "1 2 3", "1 2; 3 4"][question()?.shape.length ?? 0];
    input.value = feedback.textContent = "";
  }

  function load(next) {
    picture = next;
    toggle.hidden = !Object.keys(picture.guesses).length;
    toggle.ariaPressed = isOn = isOn && !toggle.hidden;
  }

  input.addEventListener("keydown", (event) => event.key === "Enter" && check());
  return { load, show, isAsking: () => isOn && Boolean(question()) };
}
