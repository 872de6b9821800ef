// The page: its tabs, its state, and the messages that it shows.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { formulaTab } from "./formula.js";
import { mountMenus } from "./menus.js";
import { networkTab } from "./network.js";
import { practiceTab } from "./practice.js";
import { filledIn, fromFragment, keep, kept, toFragment } from "./state.js";

const DAMAGED = "This link is damaged, or was cut short, so it was not opened.";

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
 *   say(text)     shows a message, until the next good reply or `say("")`
 *   save()        keeps the state for a reload
 *   dismiss()     takes an example's point away, once it is about something else
 */
export function mountPlayground(host, { ask, tabs: moreTabs = [] }) {
  const tabs = [formulaTab, networkTab, practiceTab, ...moreTabs];
  const root = add(host, "div", { class: "chalkgrad playground" });
  const header = add(root, "header");
  add(header, "h1", {}, "chalkgrad");
  const tabList = add(header, "nav", { class: "tabs", "aria-label": "Tabs" });
  const notice = add(root, "div", { class: "notice", hidden: "" });
  const noticeText = add(notice, "p", { role: "status" });
  addButton(notice, "dismiss", "×", "", () => setNotice("")).ariaLabel = "Dismiss";
  const main = add(root, "main");
  const message = add(root, "p", { class: "message", role: "alert" });
  const starting = add(root, "label", { class: "starting" });
  const [doing, done] = [add(starting, "span", { role: "status" }, "Starting…"), add(starting, "progress")];

  const start = { tab: tabs[0].name, notice: "", ...Object.fromEntries(tabs.map((tab) => [tab.name, tab.start])) };
  const buttons = new Map(tabs.map((tab) => [tab, addButton(tabList, `tab-${tab.name}`, tab.title, "", () => choose(tab))]));
  const mounted = new Map();
  let [state, current] = [filledIn(start), null];

  function say(text) {
    if (message.textContent !== text) message.textContent = text;
  }

  /** A line above the tab, which stays until it is dismissed: an example's point, or what is wrong with a link. */
  function setNotice(text) {
    noticeText.textContent = state.notice = text;
    notice.hidden = !text;
    save();
  }

  async function askOrSay(request, isWanted = () => true) {
    const reply = await ask(request).catch((error) => ({ error: error.message }));
    starting.hidden = true;
    if (isWanted()) say(reply.error ?? "");
    return reply.error ? null : reply;
  }

  // Once it is kept, a fragment in the address would only go stale, and win over it at a reload.
  function save() {
    if (keep(state) && location.hash) history.replaceState(null, "", location.pathname + location.search);
  }

  function choose(tab, noticed = "") {
    current?.hide?.();
    state.tab = tab.name;
    say("");
    setNotice(noticed);
    if (!mounted.has(tab)) {
      const panel = add(main, "section", { class: `panel ${tab.name}`, "aria-label": tab.title });
      const page = { ask: (request) => askOrSay(request, () => !panel.hidden), say, save, dismiss: () => setNotice("") };
      mounted.set(tab, { panel, view: tab.mount(panel, page) });
    }
    for (const [each, button] of buttons) button.ariaCurrent = each === tab ? "page" : null;
    for (const [each, { panel }] of mounted) panel.hidden = each !== tab;
    current = mounted.get(tab).view;
    current.show(state[tab.name]);
  }

  function open(given) {
    state = filledIn(start, given);
    const tab = tabs.find(({ name }) => name === state.tab);
    choose(tab ?? tabs[0], tab ? state.notice : "This link is for a tab that this copy of the playground does not have.");
  }

  function openExample(example) {
    const tab = tabs.find(({ name }) => name === example.tab);
    state[tab.name] = filledIn(tab.start, example.state);
    choose(tab, example.point);
  }

  async function openAddress() {
    const before = current ? state : kept();
    try {
      open(location.hash ? await fromFragment(location.hash) : before);
    } catch {
      open({ ...orNothing(before), notice: DAMAGED });
    }
  }

  function orNothing(given) {
    try {
      return filledIn(start, given);
    } catch {
      return {};
    }
  }

  function progress(text, share) {
    doing.textContent = text;
    if (share === undefined) done.removeAttribute("value");
    else done.value = share;
  }

  mountMenus(header, {
    say,
    view: () => current,
    examples: async () => (await askOrSay({ ask: "examples" }))?.examples ?? [],
    open: openExample,
    link: async () => location.href.split("#")[0] + (await toFragment(state)),
  });
  window.addEventListener("hashchange", openAddress);
  openAddress();
  return { progress };
}
