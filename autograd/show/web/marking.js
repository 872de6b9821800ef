// Marking by comparing. Python has worked out the answers and the slips: see marking/for_pages.py.
import { readAnswer } from "./answers.js";

/**
 * Marks what was typed for each question, in order, so that a mistake counts once.
 * Returns `{ outcome, feedback }` for each: right, carried, wrong, missing or unreadable.
 */
export function markPaper(questions, typed, rules, hints) {
  // By how much each earlier answer is off: as written, and counting only those that are right.
  const [errors, soundErrors] = [new Map(), new Map()];
  const made = new Set(); // the slips that have cost a mark
  return questions.map((question, i) => {
    const [followed, sound] = [errors, soundErrors].map((each) => worked(question.follows, each));
    const answer = typed[i].trim() ? readAnswer(typed[i]) : null;
    const help = hints ? question.hint : question.solution;
    const mark = judge(question, answer, { followed, sound, errors, made }, rules);
    const isUsable = answer?.values && hasShape(answer, question.shape);
    const offBy = (values) => values.map((x, k) => x - question.right[k]);
    errors.set(question.name, offBy(isUsable ? answer.values : followed));
    soundErrors.set(question.name, offBy(mark.outcome === "right" ? answer.values : sound));
    const needsHelp = ["wrong", "missing"].includes(mark.outcome) || (mark.outcome === "carried" && !hints);
    return { outcome: mark.outcome, feedback: needsHelp ? `${mark.words}\n${help}`.trim() : mark.words };
  });
}

function worked({ value, slopes }, errors) {
  const moved = (k) => Object.entries(slopes).flatMap(([name, rows]) => rows[k].map((slope, j) => slope * errors.get(name)[j]));
  return value.map((x, k) => moved(k).reduce((a, b) => a + b, x));
}

function hasShape(answer, shape) {
  const isFlat = answer.shape.length <= 1 || shape.length <= 1;
  const lengths = (each) => String(isFlat ? each.filter((n) => n !== 1) : each);
  return lengths(answer.shape) === lengths(shape);
}

function judge(question, answer, { followed, sound, errors, made }, rules) {
  const { words } = rules;
  if (!answer) return { outcome: "missing", words: "" };
  if (answer.error) return { outcome: "unreadable", words: answer.error };
  if (!hasShape(answer, question.shape)) return { outcome: "wrong", words: question.shapeWords[misfit(answer.shape, question.shape)] };
  const accepts = (wanted) => isAccepted(question, answer, wanted, rules);
  if (accepts(question.right) || accepts(sound)) return { outcome: "right", words: words.right };

  const fits = (wanted, slack = rules.slipSlack) =>
    wanted.every((x, k) => {
      const [size, unit] = [Math.max(Math.abs(x), Math.abs(followed[k])), answer.units[k]];
      const rounding = Math.min(slack * size, answer.values[k] ? 10 * unit : Infinity);
      return Math.abs(answer.values[k] - x) <= unit / 2 + rules.same * size + rounding;
    });
  const shows = (value) => value.some((x, k) => Math.abs(x - followed[k]) > rules.slipSlack * Math.abs(followed[k]));
  const slips = question.slips.map((slip) => ({ ...slip, value: worked(slip, errors) })).filter(({ value }) => shows(value));
  const found = [...slips.filter(({ value }) => fits(value, 0)), ...slips.filter(({ value }) => fits(value))];
  const follows = (accepts(followed) || fits(followed)) && followed.some((x, k) => x !== sound[k]);
  if (follows || found.some(({ key }) => made.has(key))) return { outcome: "carried", words: words.carried };

  for (const { key } of found) if (key) made.add(key);
  const named = found.filter((slip, i) => found.findIndex(({ kind }) => kind === slip.kind) === i).slice(0, 2);
  if (named.length) return { outcome: "wrong", words: words.slip.replace("{}", () => named.map((slip) => slip.words).join(words.or)) };
  const isWithin = (wanted, units, share) =>
    wanted.every((x, k) => Math.abs(answer.values[k] - x) <= units * answer.units[k] + share * Math.abs(x));
  const isNear = (units, share) => [question.right, followed].some((wanted) => isWithin(wanted, units, share));
  if (answer.digits === 1 && isNear(5, 0)) return { outcome: "wrong", words: words.digits };
  return { outcome: "wrong", words: isNear(0, rules.close) ? words.close : words.wrong };
}

function isAccepted({ right, zero, ranges }, answer, wanted, { same, dust }) {
  const rounded = answer.digits ? (ranges[Math.max(answer.digits, 2)] ?? []) : [];
  return answer.values.every((x, k) => {
    const allowed = answer.units[k] / 2 + same * Math.abs(wanted[k]) + (Math.abs(x) < dust ? zero : 0);
    const scale = right[k] ? Math.min(Math.abs(wanted[k] / right[k]), 10) : 0;
    const moved = (end) => wanted[k] + (end[k] - right[k]) * scale;
    return [[right, right], ...rounded].some(([low, high]) => moved(low) - allowed <= x && x <= moved(high) + allowed);
  });
}

function misfit(given, wanted) {
  if (String(given) === String([...wanted].reverse())) return "turned";
  const isBroadcast = given.length > wanted.length && String(given.slice(given.length - wanted.length)) === String(wanted);
  return isBroadcast ? "larger" : "other";
}
