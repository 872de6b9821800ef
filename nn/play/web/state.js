// The whole state of the page, as a link holds it and as a reload finds it.

const KEY = `chalkgrad playground ${location.pathname}`;
const LARGEST = 2_000_000; // letters: a short link can unpack to far more

/** `given`, with what it leaves out taken from `start`. It throws if a field has another type than in `start`. */
export function filledIn(start, given = start) {
  const kindOf = (x) => Object.prototype.toString.call(x);
  if (kindOf(given) !== kindOf(start)) throw new TypeError("a field has the wrong type");
  if (kindOf(start) !== kindOf({})) return structuredClone(given);
  return Object.fromEntries(Object.keys(start).map((name) => [name, filledIn(start[name], given[name])]));
}

export async function toFragment(state) {
  const packed = new Blob([JSON.stringify(state)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  return `#${bytes.toBase64({ alphabet: "base64url", omitPadding: true })}`;
}

/** It throws if the fragment was cut short or changed, since the packing ends in a checksum. */
export async function fromFragment(fragment) {
  const bytes = Uint8Array.fromBase64(fragment.slice(1), { alphabet: "base64url" });
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    text += part.value;
    if (text.length > LARGEST) throw new RangeError("it holds too much");
  }
  return JSON.parse(text);
}

/** Keeps the state for a reload of this window. Where a browser keeps nothing, it returns false. */
export function keep(state) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
    return true;
  } catch {
    return false;
  }
}

export function kept() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  } catch {
    return {};
  }
}
