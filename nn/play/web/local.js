// The playground as `chalkgrad play` serves it.
import { mountPlayground } from "./playground.js";

async function ask(request) {
  const response = await fetch("ask", { method: "POST", body: JSON.stringify(request) }).catch(() => null);
  if (!response) return { error: "chalkgrad does not answer. Run “chalkgrad play” again: this page has lost nothing." };
  return response.ok ? response.json() : { error: `chalkgrad refused that: ${response.statusText}.` };
}

mountPlayground(document.body, { ask });
