// What the network says: across a plane, along a curve or for a few samples. A click follows a sample.
import { add, asButton, clamp, scale, set } from "../../../autograd/show/web/dom.js";
import { BLUE, INK, ORANGE, SLATE, bytes, canvasOf, drawnSize, peak } from "../../show/report/paint.js";
import { addSample, nameOf } from "../../show/report/samples.js";
import { addAxes } from "../../show/report/table.js";
import { addField, addWhole } from "./controls.js";

const SIDE = 180; // px

/** Calls `follow(sample)`. Returns `{ load(data), draw(frame, sample) }`. */
export function mountSays(aside, follow) {
  const root = add(aside, "div", { class: "says" });
  const body = add(root, "div", { class: "paper" });
  const beside = add(root, "div");
  const chosen = addWhole(addField(beside, "Follow sample"), "sample", 0, follow);
  const [verdict, help] = [add(beside, "p", { class: "verdict" }), add(beside, "p")];
  const axes = add(aside, "div");
  let [data, drawBody] = [null, null];

  function load(next) {
    data = next;
    chosen.max = data.size - 1;
    body.replaceChildren();
    drawBody = (data.kind === "samples" ? listSamples : plotPoints)(body, data, follow);
    help.textContent = data.kind === "samples" ? "Click one to follow it." : "Click a point to follow it. Its halo is its own δ.";
    axes.replaceChildren();
    if (data.table && data.kind !== "samples") addAxes(axes, data);
  }

  function draw(frame, sample) {
    if (document.activeElement !== chosen) chosen.value = sample;
    const [said, target] = [frame.said[sample], data.targets[sample]];
    const says = data.rows ? `For row ${data.rows[sample]} it says` : "It says";
    const ending = () => (data.classes && said === target ? "which is right" : `and should say ${nameOf(data, target)}`);
    verdict.textContent = said === undefined ? "" : `${says} ${nameOf(data, said)}, ${ending()}.`;
    drawBody(frame, sample);
  }

  return { load, draw };
}

const classColor = (data, k) => data.colors[k % data.colors.length];

// The points are made once, and a frame only changes them.
function plotPoints(body, data, follow) {
  const isPlane = data.kind === "plane";
  const behind = add(body, "div", { class: "regions" });
  const svg = add(body, "svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": isPlane ? "The decision boundary" : "The fitted curve" });
  const x = isPlane ? scale(...data.bounds.slice(0, 2), 0, SIDE) : scale(data.across[0], data.across.at(-1), 8, SIDE - 8);
  const y = isPlane ? scale(...data.bounds.slice(2), SIDE, 0) : scale(Math.min(...data.targets), Math.max(...data.targets), SIDE - 15, 15);
  const places = data.points.map((point, i) => (isPlane ? { cx: x(point[0]), cy: y(point[1]) } : { cx: x(point), cy: y(data.targets[i]) }));
  const r = places.length < 20 ? 7 : 2.2;
  const shade = add(svg, "g", { fill: SLATE, opacity: 0.22 });
  const halos = places.map((at) => add(shade, "circle", at));
  for (const [i, at] of places.entries()) {
    const fill = isPlane ? classColor(data, data.targets[i]) : ORANGE;
    add(svg, "circle", { ...at, class: "point", r, fill, stroke: "#fff", "stroke-width": r / 5 });
  }
  const line = add(svg, "polyline", { fill: "none", stroke: BLUE, "stroke-width": 2 });
  const ring = add(svg, "circle", { fill: "none", stroke: INK, "stroke-width": 2 });

  svg.onclick = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distances = places.map(({ cx, cy }) => Math.hypot(cx - at.x, cy - at.y));
    follow(distances.indexOf(Math.min(...distances)));
  };

  let largest = 0; // of the run so far, so that the halos shrink as it learns
  return (frame, sample) => {
    largest = Math.max(largest, peak(frame.errors));
    for (const [i, halo] of halos.entries()) halo.r.baseVal.value = r + (2 + r) * drawnSize(frame.errors[i], largest);
    set(ring, places[sample] ? { ...places[sample], r: r + 4 } : { r: 0 });
    if (isPlane) {
      const sure = bytes(frame.sure);
      behind.replaceChildren(canvasOf(bytes(frame.winner).map((k, i) => [classColor(data, k), 0.04 + (0.45 * sure[i]) / 255]), true));
    } else {
      set(line, { points: frame.line.map((b, i) => `${x(data.across[i])},${clamp(y(b), 1, SIDE - 1)}`).join(" ") });
    }
  };
}

function listSamples(body, data, follow) {
  const list = add(body, "div", { class: `samples ${data.images.length ? "images" : "rows"}` });
  const cells = data.targets.slice(0, data.listed).map((_, i) => {
    const cell = add(list, "div");
    asButton(cell, `Follow sample ${i}`, () => follow(i));
    return cell;
  });
  return (frame, sample) => {
    for (const [i, cell] of cells.entries()) {
      cell.ariaPressed = i === sample;
      const said = nameOf(data, frame.said[i]);
      if (cell.dataset.said === said) continue;
      cell.dataset.said = said;
      cell.replaceChildren();
      addSample(cell, data, { row: data.rows?.[i] ?? i, image: data.images[i], said: frame.said[i], target: data.targets[i] });
    }
  };
}
