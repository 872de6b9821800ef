// Reading a typed answer: its numbers, and how many digits each has. Python's twin is marking/answers.py.

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?$/i;

/** Returns `{ values, units, digits, shape }`, or `{ error }` with what to write instead. */
export function readAnswer(typed, isSingle = true) {
  const text = plain(isSingle ? typed : typed.replaceAll(",", ", "));
  const lines = /[\s;[]/.test(text) ? text.split(/[;\n]|\] *,? *(?=\[)/) : null;
  const rows = lines ? lines.map((line) => line.match(/[^\s,[\]]+/g)).filter(Boolean) : [[text]];
  if (rows.some((row) => row.length !== rows[0].length)) return { error: "Its rows have different lengths." };
  const numerals = rows.flat().map(numeral);
  if (!numerals.length) return numeral("");
  return (
    numerals.find((each) => each.error) ?? {
      values: numerals.map((each) => each.value),
      units: numerals.map(unitOf),
      digits: Math.max(...numerals.map((each) => each.digits)),
      shape: rows.length > 1 || text.includes("[[") ? [rows.length, rows[0].length] : [rows[0].length],
    }
  );
}

function plain(text) {
  return text
    .replace(/[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, "^$&")
    .normalize("NFKC")
    .trim()
    .replace(/[−–] *|^- /g, "-")
    .replace(/ ?[×x*·] ?10 ?\^ ?\(?([-+]?\d+)\)?/g, "e$1")
    .replace(/ ?[/⁄] ?/g, "/");
}

function numeral(text) {
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) return { error: "Its comma could mark decimals or thousands. Write a point, or nothing." };
  const parts = text.replaceAll(",", ".").split("/");
  const value = parts.length === 2 ? parts[0] / parts[1] : Number(parts[0]);
  if (parts.length > 2 || !parts.every((part) => DECIMAL.test(part)) || !Number.isFinite(value)) {
    return { error: "That is no number. Work it out, and write it as in 0.21, -3/8 or 2.1e-3." };
  }
  const figures = parts[0].replace(/e.*|[-+.]/gi, "").replace(/^0+/, "");
  const digits = parts[0].includes(".") ? figures.length : figures.replace(/0+$/, "").length;
  return { value, digits: parts.length === 2 ? 0 : Math.max(digits, 1) };
}

function unitOf({ value, digits }) {
  if (!value || !digits) return 0;
  return 10 ** (Number(value.toExponential().split("e")[1]) - Math.max(digits, 2) + 1);
}
