// The Network tab: train a network, and follow one sample back through it.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { afterAPause, oneAtATime } from "./controls.js";
import { mountGauges } from "./gauges.js";
import { mountTableNotes } from "./own-file.js";
import { mountPicture } from "./picture.js";
import { mountSays } from "./says.js";
import { mountSettings } from "./settings.js";
import { mountWeights } from "./weights.js";

// The weights are not in the state. Python makes them from the settings, the changes and the step.
const start = {
  settings: {
    data: "XOR", file: "", fileName: "", target: "", hidden: [3], activation: "tanh", start: "Xavier",
    loss: "cross-entropy", optimizer: "SGD", rate: 0.3, batch: 10, seed: 0,
  },
  changes: [],
  step: 0,
  sample: 1,
  frame: -1,
};

const SLOW_STEPS = 50; // these get a frame each. From then on, a frame adds about 2% to the steps.
const BETWEEN_PICTURES = 400; // ms, at least: one takes as long as several frames

function mount(panel, page) {
  const strip = add(panel, "div", { class: "strip" });
  const running = add(strip, "div", { class: "row running" });
  const train = addButton(running, "train", "Train", "", () => setTraining(!isTraining));
  addButton(running, "one-step", "One step", "Train on one batch", takeOneStep);
  addButton(running, "reset", "Reset", "Back to step 0", () => later(() => restart({})));
  const settings = mountSettings(strip, page, (fields) => later(() => restart(fields)), (rate) => later(() => setRate(rate)));
  const aside = add(panel, "aside");
  const picture = mountPicture(panel, (frame) => {
    setTraining(false);
    state.frame = frame;
    page.save();
  });
  const says = mountSays(aside, (sample) => later(() => Object.assign(state, { sample })));
  const weights = mountWeights(aside, picture.element, { edit: editWeight, pause: () => setTraining(false), isBeingMoved: () => isDragging });
  const gauges = mountGauges(aside);
  const showTable = mountTableNotes(aside);
  const waiting = []; // what the learner has done since the request that is under way
  let [state, isTraining, isDragging, hasEnded] = [null, false, false, false];
  let [extraSteps, nextPicture, drawnSettings] = [0, 0, null];

  // An action waits for the reply that is under way, since only then is it known which step it comes at.
  function later(action) {
    waiting.push(action);
    refresh();
  }

  function setTraining(isOn) {
    if (isOn === isTraining) return;
    isTraining = isOn;
    train.textContent = isOn ? "Pause" : "Train";
    aside.ariaBusy = isOn;
    later(() => isOn && Object.assign(state, { frame: -1 }));
  }

  function takeOneStep() {
    setTraining(false);
    later(() => extraSteps++);
  }

  const rateNow = () => state.changes.findLast((change) => change?.rate)?.rate ?? state.settings.rate;

  function restart(fields) {
    if ("data" in fields) page.dismiss();
    const sample = "data" in fields || "target" in fields ? 0 : state.sample;
    Object.assign(state, { settings: { ...state.settings, rate: rateNow(), ...fields }, changes: [], step: 0, sample, frame: -1 });
  }

  function setRate(rate) {
    if (hasEnded || (state.step === 0 && !state.changes.length)) restart({ rate });
    else addChange({}, { rate });
  }

  function editWeight(place, value) {
    isDragging = true;
    settle();
    later(() => addChange(place, { value }));
  }

  const settle = afterAPause(400, () => {
    isDragging = false;
    refresh();
  });

  // A drag makes many changes to one weight at one step, and only the last counts.
  function addChange(place, what) {
    const isReplaced = (old) => old?.step === state.step && ["layer", "neuron", "input"].every((key) => old[key] === place[key]);
    state.changes = [...state.changes.filter((old) => !isReplaced(old)), { step: state.step, ...place, ...what }];
  }

  const refresh = oneAtATime(async () => {
    const actions = waiting.splice(0);
    for (const action of actions) action();
    page.save();
    const [asked, began] = [state, performance.now()];
    await settings.show(state.settings, rateNow());
    const inDepth = !isTraining || actions.length > 0 || began > nextPicture;
    const more = isTraining ? 1 + Math.floor(state.step / SLOW_STEPS) : extraSteps;
    const request = { ask: "network", ...asked, more, inDepth, quick: isTraining || isDragging };
    const nextFrame = isTraining && new Promise(requestAnimationFrame); // training goes no faster than the screen
    const reply = await page.ask({ ...request, fixed: drawnSettings !== asked.settings });
    if (asked !== state) return;
    panel.classList.toggle("stale", !reply?.frame);
    if (!reply) return setTrainingOff();
    if (!reply.frame) {
      gauges.showProgress(reply.caughtUp, state.step);
      return refresh();
    }
    extraSteps = 0;
    draw(reply);
    if (inDepth) nextPicture = performance.now() + Math.max(BETWEEN_PICTURES, 4 * (performance.now() - began));
    if (hasEnded) setTraining(false);
    await nextFrame;
    if (isTraining) refresh();
  });

  // As setTraining(false), but without asking again for what has just been refused.
  function setTrainingOff() {
    [isTraining, extraSteps, train.textContent, aside.ariaBusy] = [false, 0, "Train", false];
  }

  function draw(reply) {
    [state.step, hasEnded] = [reply.step, Boolean(reply.ending)];
    page.save();
    if (hasEnded && !panel.hidden) page.say(reply.ending);
    if (reply.fixed) {
      drawnSettings = state.settings;
      says.load(reply.fixed);
      settings.showData(reply.fixed);
      showTable(reply.fixed);
    }
    says.draw(reply.frame, state.sample);
    gauges.draw(reply.frame, reply.step);
    if (!reply.picture) return;
    picture.show(reply.picture, state.frame);
    weights.show(reply.weights);
    gauges.showFindings(reply.findings);
  }

  function show(next) {
    state = next;
    waiting.length = 0;
    refresh();
  }

  async function program() {
    setTraining(false);
    return (await page.ask({ ask: "network program", ...state }))?.program;
  }

  return { show, hide: setTrainingOff, program, picture: picture.svg };
}

export const networkTab = { name: "network", title: "Network", start, mount };
