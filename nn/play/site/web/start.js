// The playground as a static site.
import { mountPlayground } from "../../web/playground.js";
import { connect } from "./connection.js";
import { pythonTab } from "./python.js";

document.getElementById("not-started").remove();
const { ask } = connect("playground", { onProgress: (text, share) => page.progress(text, share) });
const page = mountPlayground(document.body, { ask, tabs: [pythonTab] });
