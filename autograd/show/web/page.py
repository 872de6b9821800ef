"""Pack modules, styles and data into one page that works offline."""

import html
import json
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

FOLDER = Path(__file__).parent
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function) (\w+))", re.MULTILINE)


def bundle(entry: Path) -> str:
    """One JavaScript expression, whose value holds what the module `entry` exports.

    A page opened from a file may not import other files, so each module becomes a function.
    Modules use only `import { a, b } from "./relative.js"`, `export const` and `export function`.
    """
    names: dict[Path, str] = {}
    definitions: list[str] = []

    def include(path: Path) -> str:
        path = path.resolve()
        if path not in names:
            source = path.read_text("utf-8")
            exports = ", ".join(_EXPORT.findall(source))
            source = _IMPORT.sub(lambda m: f"const {m[1]} = {include(path.parent / m[2])};", source)
            names[path] = f"module{len(names)}"
            body = f"{_EXPORT.sub('', source)}return {{ {exports} }};"
            definitions.append(f"const {names[path]} = (() => {{\n{body}\n}})();\n")
        return names[path]

    last = include(entry)
    return f'(() => {{\n"use strict";\n{"".join(definitions)}return {last};\n}})()'


def fill_page(title: str, entry: Path, data: object, styles: Sequence[Path] = ()) -> str:
    """A page that calls `fillWindow(data)`, from the module `entry`."""
    return Template((FOLDER / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        style="\n".join(path.read_text("utf-8") for path in [FOLDER / "web.css", *styles]),
        script=bundle(entry),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # no </script>
    )
