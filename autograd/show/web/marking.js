// Marking by comparing. Python has worked out the answers and the slips: see marking/for_pages.py.
import { readAnswer } from "./answers.js";

/**
 * Marks what was typed for each question, in order, so that a mistake counts once.
 * Returns `{ outcome, feedback }` for each: right, carried, wrong, missing or unreadable.
 */
export function markPaper(questions, typed, rules, hints) {
  // By how much each earlier answer is off: as written, and counting only those that are right.
  const soFar = { errors: new Map(), soundErrors: new Map(), written: new Set(), sound: new Set(), slips: new Set() };
  return questions.map((question, i) => {
    const [followed, sound] = [soFar.errors, soFar.soundErrors].map((errors) => worked(question.follows, errors));
    const answer = typed[i].trim() ? readAnswer(typed[i], question.right.length === 1) : null;
    const { outcome, words, isUsable = true } = judge(question, answer, { followed, sound }, soFar, rules);
    const offBy = (values) => values.map((x, k) => x - question.right[k]);
    soFar.errors.set(question.name, offBy(isUsable ? answer.values : followed));
    soFar.soundErrors.set(question.name, offBy(outcome === "right" ? answer.values : sound));
    if (isUsable) soFar.written.add(question.name);
    if (outcome === "right") soFar.sound.add(question.name);
    const needsHelp = ["wrong", "missing"].includes(outcome) || (outcome === "carried" && !hints);
    return { outcome, feedback: needsHelp ? `${words}\n${hints ? question.hint : question.solution}`.trim() : words };
  });
}

function worked({ value, slopes }, errors) {
  const moved = (k) => Object.entries(slopes).flatMap(([name, rows]) => rows[k].map((slope, j) => slope * errors.get(name)[j]));
  return value.map((x, k) => moved(k).reduce((a, b) => a + b, x));
}

function judge(question, answer, { followed, sound }, soFar, rules) {
  const { words } = rules;
  if (!answer) return { outcome: "missing", words: "", isUsable: false };
  if (answer.error) return { outcome: "unreadable", words: answer.error, isUsable: false };
  if (!hasShape(answer, question.shape)) {
    return { outcome: "wrong", words: question.shapeWords[misfit(answer.shape, question.shape)], isUsable: false };
  }
  const accepts = (wanted, given) => accepted(question, answer, wanted, rangesFrom(question, given), rules);
  const isExact = sound.every((x, k) => Math.abs(x - question.right[k]) <= rules.same * Math.abs(question.right[k]));
  const ways = [accepts(question.right, isExact ? soFar.sound : new Set()), accepts(sound, soFar.sound)];
  if (ways.some((way) => way.every(Boolean))) return { outcome: "right", words: words.right };

  const fits = (wanted, share) => fitting(answer, wanted, followed, share, rules.same);
  const shows = ({ value }) => value.some((x, k) => Math.abs(x - followed[k]) > rules.slipSlack * Math.abs(followed[k]));
  const fitsWell = ({ value }) => fits(value, 0).every(Boolean);
  const fitsNearly = ({ value }) =>
    fits(value, rules.slipSlack / 2).every(Boolean) || (answer.digits > 2 && accepts(value, soFar.written).every(Boolean));
  const thatFit = (slips) => [fitsWell, fitsNearly].flatMap((test) => slips.filter(shows).filter(test));
  const possible = question.slips.map((slip) => ({ ...slip, value: worked(slip, soFar.errors) }));
  const roughly = fits(followed, rules.slipSlack);
  const follows = accepts(followed, soFar.written).map((yes, k) => yes || roughly[k]);
  const counted = possible.filter(({ key }) => soFar.slips.has(key));
  if ((follows.every(Boolean) && followed.some((x, k) => x !== sound[k])) || thatFit(counted).length) {
    return { outcome: "carried", words: words.carried };
  }

  const howFar = (wanted) => distance(answer, wanted, follows, question.shape, rules);
  const suspects = howFar([question.right]) === words.digits ? [] : possible.slice(0, rules.mostSuspects[answer.digits]);
  const found = thatFit(suspects);
  const isUsable = answer.values.some(Boolean) || (found.length > 0 && soFar.sound.size > 0); // a bare 0 is not carried on
  for (const { key } of found) if (key && isUsable) soFar.slips.add(key);
  const named = found.filter((slip, i) => found.findIndex(({ kind }) => kind === slip.kind) === i).slice(0, 2);
  const why = words.slip.replace("{}", () => named.map((slip) => slip.words).join(words.or));
  return { outcome: "wrong", words: named.length ? why : howFar([question.right, followed]), isUsable };
}

function rangesFrom({ follows, ranges, rangesPastAGap }, given) {
  return Object.keys(follows.slopes).every((name) => given.has(name)) ? ranges : rangesPastAGap;
}

function accepted({ right, zero }, answer, wanted, ranges, { same, dust }) {
  const rounded = answer.digits ? (ranges[Math.max(answer.digits, 2)] ?? []) : [];
  return answer.values.map((x, k) => {
    const allowed = answer.units[k] / 2 + same * Math.abs(wanted[k]) + (Math.abs(x) < dust ? zero : 0);
    const scale = right[k] ? Math.min(Math.abs(wanted[k] / right[k]), 10) : 0;
    const moved = (end) => wanted[k] + (end[k] - right[k]) * scale;
    return [[right, right], ...rounded].some(([low, high]) => moved(low) - allowed <= x && x <= moved(high) + allowed);
  });
}

function fitting(answer, wanted, followed, share, same) {
  return answer.values.map((x, k) => {
    const [size, unit] = [Math.max(Math.abs(wanted[k]), Math.abs(followed[k])), answer.units[k]];
    return Math.abs(x - wanted[k]) <= unit / 2 + same * size + Math.min(share * size, x ? 10 * unit : Infinity);
  });
}

function distance({ values }, wanted, follows, shape, { words, same, close }) {
  const first = follows.indexOf(false);
  if (first >= 0 && follows.includes(true)) {
    const width = shape.at(-1);
    return words.cell.replace("{}", (first % width) + 1).replace("{}", Math.floor(first / width) + 1);
  }
  const isSo = (test) => wanted.some((each) => each.every((x, k) => test(x, values[k])));
  if (isSo((x, given) => Number((x * (1 + same)).toPrecision(1)) === given)) return words.digits;
  return isSo((x, given) => Math.abs(given - x) <= close * Math.abs(x)) ? words.close : words.wrong;
}

function hasShape(answer, shape) {
  const isFlat = answer.shape.length <= 1 || shape.length <= 1;
  const lengths = (each) => String(isFlat ? each.filter((n) => n !== 1) : each);
  return lengths(answer.shape) === lengths(shape);
}

function misfit(given, wanted) {
  if (String(given) === String([...wanted].reverse())) return "turned";
  const isBroadcast = given.length > wanted.length && String(given.slice(given.length - wanted.length)) === String(wanted);
  return isBroadcast ? "larger" : "other";
}
