// Marks the words in which a text differs from those beside it.

import { h } from "../../shared/dom.js";

// Aligning two texts takes a step for each pair of their words. Beyond this many, order is ignored.
const MOST_PAIRS = 250_000;
// It also finds the words of a script that has no spaces.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @typedef {{key: string, start: number, end: number}} Word */

/** Words and signs. A sign can be the whole difference, as in "-5" or "<=", but a sentence's own marks cannot. @param {string} text */
function wordsOf(text) {
  const isSignificant = (/** @type {Intl.SegmentData} */ { segment, index }) =>
    segment.trim() && !(/^[.,;。、]$/.test(segment) && !/\w/.test(text.charAt(index + 1)));
  return [...segmenter.segment(text)].filter(isSignificant).map(({ segment, index }) =>
    ({ key: segment.normalize("NFC").toLowerCase(), start: index, end: index + segment.length }));
}

/** The words of `ours` that are outside a longest sequence which both lists have. @param {Word[]} ours @param {Word[]} theirs */
function unaligned(ours, theirs) {
  const width = theirs.length + 1;
  const lengths = new Uint16Array((ours.length + 1) * width);
  const common = (/** @type {number} */ row, /** @type {number} */ column) => lengths[row * width + column] ?? 0;
  for (let row = ours.length - 1; row >= 0; row--) {
    for (let column = theirs.length - 1; column >= 0; column--) {
      lengths[row * width + column] = ours[row]?.key === theirs[column]?.key
        ? common(row + 1, column + 1) + 1
        : Math.max(common(row + 1, column), common(row, column + 1));
    }
  }
  const aligned = new Set();
  for (let [row, column] = [0, 0]; row < ours.length && column < theirs.length;) {
    const [our, their] = [ours[row]?.key ?? "", theirs[column]?.key ?? ""];
    // A tie is broken by the words themselves, so that both sides arrive at the same alignment.
    const gain = common(row + 1, column) - common(row, column + 1) || (our < their ? 1 : -1);
    if (our === their) aligned.add(ours[row]);
    if (our === their || gain > 0) row++;
    if (our === their || gain < 0) column++;
  }
  return ours.filter((_, at) => !aligned.has(ours[at]));
}

/** @param {Word[]} ours @param {Word[]} theirs */
function differing(ours, theirs) {
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start]?.key === theirs[start]?.key) start++;
  while (start + end < most && ours.at(-1 - end)?.key === theirs.at(-1 - end)?.key) end++;
  const [ourMiddle, theirMiddle] = [ours.slice(start, ours.length - end), theirs.slice(start, theirs.length - end)];
  if (ourMiddle.length * theirMiddle.length <= MOST_PAIRS) return unaligned(ourMiddle, theirMiddle);
  const known = new Set(theirMiddle.map((word) => word.key));
  return ourMiddle.filter((word) => !known.has(word.key));
}

/** A text in which each run of words that one of the others lacks is marked. @param {string} text @param {string[]} others */
export function withDifferences(text, others) {
  const words = others.length ? wordsOf(text) : [];
  const marked = new Set(others.flatMap((other) => differing(words, wordsOf(other))));
  /** @type {{start: number, end: number}[]} */
  const runs = [];
  words.forEach((word, at) => {
    const [run, previous] = [runs.at(-1), words[at - 1]];
    if (!marked.has(word)) return;
    if (run && previous && marked.has(previous)) run.end = word.end;
    else runs.push({ ...word });
  });
  const pieces = runs.map(({ start, end }, at) => [text.slice(runs[at - 1]?.end ?? 0, start), h("mark", {}, text.slice(start, end))]);
  return h("span.prose", {}, pieces, text.slice(runs.at(-1)?.end ?? 0));
}
