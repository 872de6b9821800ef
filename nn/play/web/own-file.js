// A CSV file of the learner's own. Its bytes are part of the state, so a link carries it along.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { mountTable } from "../../show/report/table.js";
import { addField, addSelect } from "./controls.js";

const LARGEST_FILE = 500_000; // bytes: it travels with each frame of training

/** Calls `change(fields)`. Returns `{ show(settings, isInUse) }`. */
export function mountOwnFile(strip, page, change) {
  const root = add(strip, "div", { class: "row own-file", hidden: "" });
  const input = add(root, "input", { type: "file", accept: ".csv,.tsv,.txt", hidden: "" });
  const button = addButton(root, "choose-file", "", "Choose a CSV file", () => input.click());
  const field = addField(root, "Column to learn");
  const target = addSelect(field, "target", (chosen) => change({ target: chosen }));
  let [listedFile, columns] = ["", []];

  async function columnsOf(file) {
    if (file !== listedFile) {
      const reply = await page.ask({ ask: "network columns", file });
      if (!reply) return [];
      [listedFile, columns] = [file, reply.columns];
    }
    return columns;
  }

  input.onchange = async () => {
    const [chosen] = input.files;
    if (chosen.size > LARGEST_FILE || !chosen.size) {
      const limit = `is over ${LARGEST_FILE / 1000} kB. Save some of its rows, or use “chalkgrad train”`;
      page.say(`That file ${chosen.size ? limit : "is empty"}.`);
    } else {
      const file = new Uint8Array(await chosen.arrayBuffer()).toBase64();
      const last = (await columnsOf(file)).at(-1);
      if (last) change({ file, fileName: chosen.name, target: last });
    }
    input.value = ""; // so that the same file can be chosen again, once it is mended
  };

  async function show(settings, isInUse) {
    root.hidden = !isInUse;
    field.hidden = !settings.file;
    button.textContent = settings.fileName || "Choose a file…";
    if (isInUse && settings.file) target.show(settings.target, await columnsOf(settings.file));
  }

  return { show };
}

/** Returns `show(data)`, which says what was done with each column, if the data is a table. */
export function mountTableNotes(aside) {
  const root = add(aside, "details", { class: "table-notes", hidden: "" });
  add(root, "summary", {}, "How your file was read");
  const body = add(root, "div");
  return (data) => {
    root.hidden = !data.table;
    body.replaceChildren();
    if (data.table) mountTable(body, data);
  };
}
