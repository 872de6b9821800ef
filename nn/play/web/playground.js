// The page: its tabs, its state, and the messages that it shows.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { formulaTab } from "./formula.js";

/**
 * Fills `host`, which needs a height, with the playground.
 *
 * `ask(request)` promises the reply of `Playground.handle`; both are objects. `tabs` are more tabs.
 * Returns `{ progress(text, share) }`, for what to show until the first reply. `share`, from 0 to 1, is optional.
 *
 * A tab is `{ name, title, start, mount(panel, page) }`, where `start` is its first state, as plain data.
 * `mount` is called once, when the tab is first chosen, and returns:
 *   show(state)   the tab is in view, with this state. It changes that object in place, and calls `page.save()`.
 *                 The state may come from a link: its fields have the types of `start`, and no more is known.
 *   hide()        optional: it has gone out of view, or is about to get another state
 *   picture()     optional: the SVG text to save
 *   program()     optional: the text for Copy as Python, or a promise of it
 * `page` has:
 *   ask(request)  promises the reply. An `error` in it is shown, and the promise then gives null.
 *   say(text)     shows a message, until the next reply or `say("")`
 *   save()        keeps the state for a reload
 */
export function mountPlayground(host, { ask, tabs: moreTabs = [] }) {
  const tabs = [formulaTab, ...moreTabs];
  const root = add(host, "div", { class: "chalkgrad playground" });
  const header = add(root, "header");
  add(header, "h1", {}, "chalkgrad");
  const tabList = add(header, "nav", { "aria-label": "Tabs" });
  const main = add(root, "main");
  const message = add(root, "p", { class: "message", role: "alert" });
  const starting = add(root, "label", { class: "starting" });
  const [doing, done] = [add(starting, "span", { role: "status" }, "Starting…"), add(starting, "progress")];

  const buttons = new Map(tabs.map((tab) => [tab, addButton(tabList, `tab-${tab.name}`, tab.title, "", () => choose(tab))]));
  const mounted = new Map();
  const state = { tab: tabs[0].name, ...Object.fromEntries(tabs.map((tab) => [tab.name, structuredClone(tab.start)])) };
  let current = null;

  function say(text) {
    message.textContent = text;
  }

  async function askOrSay(request) {
    const reply = await ask(request).catch((error) => ({ error: error.message }));
    starting.hidden = true;
    say(reply.error ?? "");
    return reply.error ? null : reply;
  }

  function save() {}

  function choose(tab) {
    current?.hide?.();
    state.tab = tab.name;
    if (!mounted.has(tab)) {
      const panel = add(main, "section", { class: `panel ${tab.name}`, "aria-label": tab.title });
      mounted.set(tab, { panel, view: tab.mount(panel, { ask: askOrSay, say, save }) });
    }
    for (const [each, button] of buttons) button.ariaCurrent = each === tab ? "page" : null;
    for (const [each, { panel }] of mounted) panel.hidden = each !== tab;
    current = mounted.get(tab).view;
    current.show(state[tab.name]);
    save();
  }

  function progress(text, share) {
    doing.textContent = text;
    if (share === undefined) done.removeAttribute("value");
    else done.value = share;
  }

  choose(tabs[0]);
  return { progress };
}
