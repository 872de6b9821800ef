// The right side of the header: Examples, Copy as Python, Share and Save.
import { add, addButton } from "../../../autograd/show/web/dom.js";

const LONG_LINK = 8000;
let menuCount = 0;

/** `page` has `examples()`, `open(example)`, `link()`, `view()` for the tab in view, and `say(text)`. */
export function mountMenus(header, page) {
  const bar = add(header, "nav", { class: "menus", "aria-label": "Menus" });
  const showCopied = mountCopyDialog(header.parentNode);

  const examples = addMenu(bar, "examples", "Examples", async () => {
    if (examples.children.length) return;
    const listed = await page.examples();
    examples.replaceChildren();
    for (const example of listed) addItem(examples, example.title, () => page.open(example));
  });

  addButton(bar, "copy", "Copy as Python", "A program that gives the same numbers", async () => {
    const program = await page.view().program?.();
    if (program) showCopied("This program gives the same numbers.", program);
  });

  addButton(bar, "share", "Share", "A link to all that this page shows", async () => {
    const link = await page.link();
    const where = "The part after # holds all of it, and opens in any copy of the playground.";
    showCopied(link.length > LONG_LINK ? `${where} It is so long that mail or chat may cut it short.` : where, link);
  });

  const saving = addMenu(bar, "save", "Save");
  for (const [kind, convert] of Object.entries({ png: asPng, svg: asSvg })) {
    addItem(saving, `The picture as ${kind.toUpperCase()}`, async () => {
      const svg = page.view().picture?.();
      if (svg) download(await convert(svg), `backward.${kind}`);
      else page.say("There is no picture to save yet.");
    });
  }
}

function addMenu(bar, name, title, onOpen) {
  const button = addButton(bar, name, `${title} ▾`, "", onOpen);
  menuCount += 1;
  const menu = add(bar, "div", { class: `menu ${name}-menu`, popover: "", id: `chalkgrad-menu-${menuCount}` });
  button.popoverTargetElement = menu;
  menu.onbeforetoggle = () => {
    const { bottom, right } = button.getBoundingClientRect();
    menu.style.inset = `${bottom}px ${Math.min(innerWidth - right, Math.max(innerWidth - 280, 0))}px auto auto`;
  };
  return menu;
}

function addItem(menu, text, action) {
  addButton(menu, "item", text, "", () => {
    menu.hidePopover();
    action();
  });
}

/** Returns `show(about, text)`, which also copies the text, where the browser lets it. */
function mountCopyDialog(parent) {
  const dialog = add(parent, "dialog", { closedby: "any", "aria-label": "Text to copy" });
  const words = add(dialog, "p", { role: "status" });
  const box = add(dialog, "textarea", { readonly: "", spellcheck: "false", "aria-label": "Text to copy" });
  addButton(dialog, "close", "Close", "Escape", () => dialog.close());
  return async (about, text) => {
    Object.assign(box, { value: text, rows: Math.max(text.split("\n").length, 4) });
    words.textContent = about;
    dialog.showModal();
    box.setSelectionRange(0, text.length, "backward");
    try {
      await navigator.clipboard.writeText(text);
      words.textContent = `Copied. ${about}`;
    } catch {
      words.textContent = `Copy the text below. ${about}`;
    }
  };
}

const asSvg = (svg) => new Blob([svg], { type: "image/svg+xml" });

async function asPng(svg) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const zoom = Math.min(2, 5000 / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(zoom * image.width, zoom * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
