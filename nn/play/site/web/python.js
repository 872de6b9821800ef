// The Python tab: a learner's own code, and its picture.
import { add, addButton } from "../../../../autograd/show/web/dom.js";
import { mountPicture } from "../../web/picture.js";
import { connect } from "./connection.js";
import { mountEditor } from "./editor.js";

const EXAMPLE = `import autograd as ag

w = ag.Value(0.8)
b = ag.Value(-0.4)

z = w * 1.5 + b
a = z.sigmoid()
loss = (a - 1) ** 2

loss.backward()
print("w.grad =", round(w.grad, 3))
ag.draw(loss)
`;
const MOST_PRINTED = 20000;
const NO_PICTURE = "To see a picture here, call ag.draw(loss) or nn.draw(model, loss_fn, x, y).";
const NOT_RUN = "This code has not run. If it came in a link, read it before you press Run.";

function mount(panel, page) {
  const strip = add(panel, "div", { class: "strip" });
  const runButton = addButton(strip, "run", "Run", "Ctrl+Enter", run);
  const stopButton = addButton(strip, "stop", "Stop", "End the run. Your code stays.", () => python.stop());
  const status = add(strip, "span", { class: "status", role: "status" });
  const done = add(strip, "progress", { "aria-label": "Progress" });
  const side = add(panel, "div", { class: "code" });
  const editor = mountEditor(side, (code) => {
    state.code = code;
    page.save();
  });
  const output = add(side, "pre", { class: "output", tabindex: 0, role: "log", "aria-label": "Output" });
  const [printed, failure] = [add(output, "span", { class: "printed" }), add(output, "span", { class: "wrong" })];
  const picture = mountPicture(panel);
  const blank = add(panel, "p", { class: "blank" });
  const python = connect("typed", { onProgress: showProgress, onReady: () => showProgress("Running…"), onPrint: print });
  let [state, isRunning] = [null, false];

  function showProgress(text, share) {
    status.textContent = text;
    if (share === undefined) done.removeAttribute("value");
    else done.value = share;
  }

  function print(text) {
    const all = printed.textContent + text;
    // A progress bar writes over its own line.
    const lines = all.split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "");
    printed.textContent = (lines.join("\n") + (all.endsWith("\r") ? "\r" : "")).slice(-MOST_PRINTED);
    output.scrollTop = output.scrollHeight;
  }

  function setRunning(now) {
    isRunning = now;
    runButton.ariaDisabled = now; // a button that is truly disabled would lose the focus
    stopButton.ariaDisabled = !now;
    done.hidden = !now;
  }

  function showPicture(data, otherwise) {
    [picture.element.hidden, blank.hidden] = [!data, Boolean(data)];
    blank.textContent = otherwise;
    if (data) picture.show(data);
  }

  function clear() {
    printed.textContent = failure.textContent = "";
    editor.mark(null);
  }

  async function run() {
    if (isRunning) return;
    const { code } = state;
    clear();
    setRunning(true);
    showProgress("Running…");
    if (!blank.hidden) blank.textContent = "";
    const reply = await python.ask({ code });
    const problem = reply.failure ?? reply.error;
    setRunning(false);
    if (reply.isStopped) return showProgress("Stopped.");
    showProgress(problem ? "It ended with an error." : "Done.");
    failure.textContent = problem ?? "";
    output.scrollTop = output.scrollHeight;
    if (code === state.code) editor.mark(reply.line ?? null);
    showPicture(reply.picture, problem ? "" : NO_PICTURE);
  }

  // Only our own example runs unasked: any other code may have come in a link.
  function show(next) {
    if (next === state) return;
    if (isRunning) python.stop();
    state = next;
    editor.show(state.code);
    clear();
    setRunning(false);
    showProgress("");
    showPicture(null, NOT_RUN);
    if (state.code === EXAMPLE) setTimeout(() => state.code === EXAMPLE && run());
  }

  panel.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  });
  return { show, picture: () => (blank.hidden ? picture.svg() : undefined), program: () => state.code };
}

export const pythonTab = { name: "python", title: "Python", start: { code: EXAMPLE }, mount };
