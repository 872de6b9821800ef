// The report: a slider through the moments of training, and panels that follow it.
import { add, onKeys, short } from "../../../autograd/show/web/dom.js";
import { mountPlayer } from "../../../autograd/show/web/player.js";
import { mountStepper } from "../../../autograd/show/web/stepper.js";
import { mountAnswers } from "./answers.js";
import { mountCurves } from "./curves.js";
import { mountNetwork } from "./network.js";
import { mountMistakes } from "./samples.js";
import { mountTable } from "./table.js";

function describe({ epoch, scores }) {
  const parts = Object.entries(scores).map(([name, { loss, accuracy }]) => {
    const right = accuracy === null ? "" : `, ${(100 * accuracy).toFixed(1)}% right`;
    return `${name} loss ${loss === null ? "not finite" : short(loss)}${right}`;
  });
  return `epoch ${epoch}: ${parts.join("; ")}`;
}

/**
 * Fills `host` with the report of `data`. The page needs `web.css` and `report.css`.
 * `keys` is the element or window whose keys count, by default the report itself.
 * Returns `{ seek(epoch), destroy() }`.
 */
export function mountReport(host, data, { keys } = {}) {
  const root = add(host, "div", { class: "chalkgrad report" });
  const header = add(root, "header");
  add(header, "h1", {}, data.title);
  add(header, "p", { class: "summary" }, data.summary);
  add(header, "p", { class: "ending" }, data.ending);
  const bar = add(root, "div", { class: "bar timeline" });
  const life = new AbortController();
  const keyboard = { keys: keys ?? root, signal: life.signal };
  const stepper = mountStepper(add(bar, "div", { class: "steps" }), show, { label: "Moment of training", pace: 350, ...keyboard });
  const status = add(bar, "output", { class: "status" });
  const panels = add(root, "div", { class: "panels" });

  function addPanel(name, heading) {
    const panel = add(panels, "section", { class: `${name} paper` });
    if (heading) add(panel, "h2", {}, heading);
    return panel;
  }

  const [first] = data.frames;
  let [frame, pointedAt, followed] = [first, null, null];
  const drawAnswers = mountAnswers(addPanel("answers", "What the model says"), data);
  const drawNetwork = first.layers && mountNetwork(addPanel("network", "Inside the network"), data, { onPoint, onFollow });
  const drawCurves = mountCurves(addPanel("curves"), data, seek);
  const drawMistakes = first.mistakes && mountMistakes(addPanel("mistakes", "Its mistakes"), data);
  if (data.table) mountTable(addPanel("table", "The table"), data);
  add(root, "h2", {}, `The backward pass at this moment, on a batch of ${data.rows.length} training samples`);
  const player = mountPlayer(add(root, "div", { class: "backward" }), first.picture, { step: first.picture.still });

  function drawNeurons() {
    drawAnswers(frame, pointedAt ?? followed);
    drawNetwork?.(frame, pointedAt ?? followed, followed);
    drawCurves(frame, followed);
  }

  function onPoint(neuron) {
    pointedAt = neuron;
    drawNeurons();
  }

  function onFollow(neuron) {
    followed = neuron === followed ? null : neuron;
    drawNeurons();
  }

  function show(index) {
    frame = data.frames[index];
    status.textContent = describe(frame);
    drawNeurons();
    drawMistakes?.(frame);
    player.load(frame.picture);
  }

  function nearest(epoch) {
    const gaps = data.frames.map((each) => Math.abs(each.epoch - epoch));
    return gaps.indexOf(Math.min(...gaps));
  }

  function seek(epoch) {
    stepper.go(nearest(epoch));
  }

  function destroy() {
    life.abort();
    player.destroy();
    root.remove();
  }

  onKeys(keyboard.keys, { Escape: () => onFollow(null) }, life.signal);
  stepper.reset(data.frames.length - 1, nearest(data.kept));
  return { seek, destroy };
}

/** The saved page. */
export function fillWindow(data) {
  mountReport(document.body, data, { keys: window });
}
