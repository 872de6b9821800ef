// How the training goes: the loss, ‖δ‖ in each layer, and the diagnosis.
import { mountChart } from "../../../autograd/show/web/chart.js";
import { add, clamp, short } from "../../../autograd/show/web/dom.js";
import { BLUE } from "../../show/report/paint.js";

const DECADES = 6; // a bar's length is on a log scale, which ends at 1 or at the largest

const count = (n) => n.toLocaleString("en");
const figure = (x) => (x === null ? "not finite" : short(x));
const percent = (share) => Math.min(Math.round(100 * share), share < 1 ? 99 : 100);
const score = ({ loss, accuracy }) => `loss ${figure(loss)}${accuracy === null ? "" : `, ${percent(accuracy)}% right`}`;

/** Returns `{ draw(frame, step), showFindings(findings), showProgress(step, wanted) }`. */
export function mountGauges(aside) {
  const status = add(aside, "h2", { class: "status" });
  const heldOut = add(aside, "p", { class: "held-out" });
  const chart = mountChart(add(aside, "div", { class: "paper loss" }), { unit: "step" });
  add(aside, "h2", {}, "‖δ‖ over all samples, on a log scale");
  const bars = add(aside, "div", { class: "bars" });
  const findings = add(aside, "div", { class: "findings" });
  let found = "";

  function draw(frame, step) {
    status.textContent = `Step ${count(step)}: ${score(frame)}`;
    heldOut.textContent = frame.heldOut ? `Held out: ${score(frame.heldOut)}` : "";
    chart.draw([{ name: "loss", color: BLUE, points: frame.curve, unlisted: true }], Math.max(step, 10));
    chart.mark(step);
    const top = Math.log10(Math.max(1, ...frame.deltas));
    bars.replaceChildren();
    for (const [i, size] of frame.deltas.entries()) {
      const share = clamp(1 + (Math.log10(size) - top) / DECADES, size ? 0.01 : 0, 1);
      add(bars, "span", {}, i === frame.deltas.length - 1 ? "output" : `hidden ${i + 1}`);
      add(add(bars, "div"), "div", { style: `width:${100 * share}%` });
      add(bars, "span", { class: "size" }, figure(size));
    }
  }

  function showFindings(next) {
    if (found === JSON.stringify(next)) return;
    found = JSON.stringify(next);
    const wasOpen = Boolean(findings.querySelector("[open]"));
    findings.replaceChildren();
    add(findings, "h2", {}, `Diagnosis${next.length ? `: ${next.map(({ kind }) => kind).join(", ")}` : ""}`);
    if (!next.length) add(findings, "p", {}, "Nothing looks wrong.");
    for (const { place, cause, repair } of next) {
      add(findings, "p", {}, cause);
      const more = Object.assign(add(findings, "details"), { open: wasOpen });
      add(more, "summary", {}, "Where, and what to do");
      add(more, "p", {}, `At ${place}. ${repair}`);
    }
  }

  function showProgress(step, wanted) {
    status.textContent = `Training again: step ${count(step)} of ${count(wanted)}`;
  }

  return { draw, showFindings, showProgress };
}
