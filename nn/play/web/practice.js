// The Practice tab: a problem to work by hand, marked as it is typed.
import { mountProblem } from "../../../autograd/exercises/practice.js";
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { addField, addSelect, addWhole, afterAPause, oneAtATime } from "./controls.js";
import { mountPicture } from "./picture.js";

const start = { kind: "chain", number: 1, typed: [], earlier: [] };
const REMEMBERED_PROBLEMS = 30;

function mount(panel, page) {
  const strip = add(panel, "div", { class: "strip" });
  const kind = addSelect(addField(strip, "Kind"), "kind", (chosen) => change({ kind: chosen }));
  const number = addWhole(addField(strip, "Problem"), "number", 1, (chosen) => change({ number: chosen }));
  addButton(strip, "another", "Next problem", "", () => change({ number: state.number + 1 }));
  const meaning = add(strip, "p", { class: "meaning" });
  const sheet = add(panel, "div", { class: "exercises" });
  const picture = mountPicture(panel);
  let [state, kinds, shown, problem] = [null, null, "", null];
  const markSoon = afterAPause(900, () => problem.mark()); // not at each key, or 0.2 would be wrong on the way to 0.25
  const isSolved = () => Boolean(sheet.querySelector("details[open]"));
  const wanted = () => `${state.kind} ${state.number}`;

  function change(fields) {
    const begun = state.typed.some(Boolean) ? [{ problem: wanted(), typed: state.typed }] : [];
    const all = [...begun, ...state.earlier];
    Object.assign(state, fields);
    state.typed = all.find((each) => each.problem === wanted())?.typed.map(String) ?? [];
    state.earlier = all.filter((each) => each.problem !== wanted()).slice(0, REMEMBERED_PROBLEMS);
    number.value = state.number;
    page.save();
    refresh();
  }

  const refresh = oneAtATime(async () => {
    const asked = wanted();
    kinds ??= (await page.ask({ ask: "practice kinds" }))?.kinds;
    kind.show(state.kind, kinds ?? []);
    const reply = await page.ask({ ask: "practice", ...state, solved: asked === shown && isSolved() });
    if (!reply || asked !== wanted()) return;
    picture.show(reply.picture, reply.frame);
    if (asked !== shown) showProblem(reply);
    shown = asked;
  });

  function showProblem(reply) {
    meaning.textContent = reply.meaning;
    sheet.replaceChildren();
    problem = mountProblem(sheet, reply.problem, reply.rules, state.typed, (typed) => {
      state.typed = typed;
      page.save();
      markSoon();
    });
    if (state.typed.some(Boolean)) problem.mark();
    sheet.querySelector("details").ontoggle = refresh;
  }

  function show(next) {
    [state, shown] = [next, ""];
    state.typed = state.typed.map(String);
    state.earlier = state.earlier.filter((each) => Array.isArray(each?.typed));
    number.value = state.number;
    refresh();
  }

  const program = async () => (await page.ask({ ask: "practice program", ...state }))?.program;
  return { show, program, picture: picture.svg };
}

export const practiceTab = { name: "practice", title: "Practice", start, mount };
