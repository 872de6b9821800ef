// Python in a web worker. Its first message names its job, and each later one is a request.

const RUNTIME = new URL("../../../../runtime/", import.meta.url).href;
const JOBS = {
  playground: "from nn.play.protocol import Playground\nPlayground().handle",
  typed: "from nn.play.site.typed import Runner\nRunner(write).handle",
};
const MOST_PRINTED = 20000;

/** The three large files, as responses that unzip themselves. */
async function download() {
  const responses = await Promise.all(["python", "library", "packages"].map((name) => fetch(`${RUNTIME}${name}.data`)));
  const missing = responses.find((response) => !response.ok);
  if (missing) throw new Error(`${missing.url} gave ${missing.status}`);
  const total = responses.reduce((sum, { headers }) => sum + Number(headers.get("Content-Length") ?? Number.NaN), 0);
  let [received, unfinished] = [0, responses.length];
  const counter = {
    transform(chunk, stream) {
      received += chunk.length;
      postMessage({ progress: ["Fetching Python…", total ? received / total : undefined] });
      stream.enqueue(chunk);
    },
    flush() {
      if (--unfinished === 0) postMessage({ progress: ["Starting Python…"] });
    },
  };
  return responses.map(({ body }) => {
    const unzipped = body.pipeThrough(new TransformStream(counter)).pipeThrough(new DecompressionStream("gzip"));
    return new Response(unzipped).arrayBuffer();
  });
}

/** See `packed` in packing.py. */
function unpack(buffer, files, folder) {
  const bytes = new Uint8Array(buffer);
  let at = bytes.indexOf("\n".charCodeAt(0)) + 1;
  for (const [path, size] of Object.entries(JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))))) {
    files.mkdirTree(`${folder}/${path}`.replace(/\/[^/]*$/, ""));
    files.writeFile(`${folder}/${path}`, bytes.subarray(at, at + size), { canOwn: true });
    at += size;
  }
}

let [unsent, writes, sentAt] = ["", 0, 0];

/** A loop that prints without end must not flood the page. */
function write(text) {
  unsent = (unsent + text).slice(-MOST_PRINTED);
  if (++writes < 500 || performance.now() - sentAt > 100) sendPrinted();
}

function sendPrinted() {
  if (unsent) postMessage({ printed: unsent });
  [unsent, sentAt] = ["", performance.now()];
}

async function start(job) {
  const [{ loadPyodide }, module, { instance }, lock, [python, library, packages]] = await Promise.all([
    import(`${RUNTIME}pyodide.js`),
    import(`${RUNTIME}pyodide-module.js`),
    import(`${RUNTIME}viz.js`),
    fetch(`${RUNTIME}pyodide-lock.json`).then((response) => response.json()),
    download().then((files) => Promise.all(files)),
  ]);
  // Pyodide fetches its two files for itself, and these are they.
  const headers = { "Content-Type": "application/wasm" };
  globalThis.fetch = async (url) => new Response(String(url).endsWith(".wasm") ? python : library, { headers });
  const [viz, pyodide] = await Promise.all([
    instance(),
    loadPyodide({
      indexURL: RUNTIME,
      createPyodideModule: module.default,
      lockFileContents: lock,
      fsInit: async (files, { sitePackages }) => unpack(packages, files, sitePackages),
    }),
  ]);
  postMessage({ progress: ["Starting chalkgrad…"] });
  const graphviz = (source, format) => viz.renderString(source, { format });
  const globals = pyodide.toPy({ graphviz, write });
  return pyodide.runPython(`from nn.play.site.in_browser import prepare\nprepare(graphviz)\n${JOBS[job]}`, { globals });
}

let started = null;

globalThis.onmessage = async ({ data }) => {
  if (!started) {
    started = start(data);
    started.then(() => postMessage({ isReady: true }), (error) => postMessage({ failed: error.message }));
    return;
  }
  const handle = await started.catch(() => null);
  try {
    writes = 0;
    const reply = handle?.(data);
    sendPrinted();
    if (reply) postMessage({ reply });
  } catch {
    sendPrinted();
    postMessage({ crashed: true });
  }
};
