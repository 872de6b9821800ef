// The page's side of worker.js.

const CRASHED = "That was too deep or too large for Python in a browser. Python starts again, and the page has lost nothing.";

// Unlike a worker with an address of its own, one from a blob is held to the page's security policy.
const source = `import ${JSON.stringify(new URL("./worker.js", import.meta.url))};`;
const WORKER = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));

/**
 * A Python that does `job`, one of the worker's. It starts at the first request, and again if it has ended.
 * Calls `onProgress(text, share)` until `onReady()`, and `onPrint(text)` with what is printed.
 * Returns `{ ask(request), stop() }`. A request that is stopped gets `{ isStopped: true }`.
 */
export function connect(job, { onProgress, onReady, onPrint }) {
  let worker = null;
  const waiting = [];

  function end(reply) {
    worker?.terminate();
    worker = null;
    for (const resolve of waiting.splice(0)) resolve(reply);
  }

  const cannotStart = (why) => end({ error: `Python could not start (${why}). Check the connection and reload, or try a newer browser.` });

  function start() {
    const started = new Worker(WORKER, { type: "module" });
    started.onerror = (event) => cannotStart(event.message ?? "its script did not load");
    started.onmessage = ({ data }) => {
      if (worker !== started) return;
      if (data.progress) onProgress(...data.progress);
      if (data.isReady) onReady?.();
      if (data.printed) onPrint?.(data.printed);
      if (data.reply) waiting.shift()(JSON.parse(data.reply));
      if (data.failed) cannotStart(data.failed);
      if (data.crashed) end({ error: CRASHED });
    };
    started.postMessage(job);
    return started;
  }

  function ask(request) {
    worker ??= start();
    worker.postMessage(JSON.stringify(request));
    return new Promise((resolve) => waiting.push(resolve));
  }

  return { ask, stop: () => end({ isStopped: true }) };
}
