// Keeps the open page up to date, and says when the node is away.

import { call, isRefusal } from "../shared/api.js";
import { learnHives } from "../shared/commands.js";
import { closeDialogs, closeDialogsOfGoneMemories } from "../shared/dialogs.js";
import { h, landmark } from "../shared/dom.js";
import { update } from "../shared/patch.js";
import { sentence } from "../shared/text.js";
import { showWaiting } from "./navigation.js";
import { drawPresence } from "./presence.js";
import { currentPage, redraw } from "./router.js";

const POLL_MS = 2_000;
// A node that is paused accepts a connection and never answers, so only silence shows that it is away.
const SILENCE_MS = 5_000;
const HIVES_POLL_MS = 30_000;
const LEAST_REST_MS = 300;
const FEED_WAIT_SECONDS = 20;

/** @type {"unknown" | "live" | "away" | "signed out"} */
let connection = "unknown";
let isCountComplete = true;

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {typeof connection} state */
function showConnection(state) {
  const previous = connection;
  connection = state;
  const label = { unknown: "", live: "Live", away: "Not answering", "signed out": "Signed out" }[state];
  update(landmark("#connection"), h(state === "live" ? "span.live" : "span.away", {}, label));
  const warning = "The node is not answering, so this page may be out of date. See `hivenode status` on its machine.";
  update(landmark("#banner"), state === "away" && h("p.alarm", {}, sentence(warning)));
  if (state !== "live") drawPresence(null);
  if (state === "signed out") {
    showWaiting(0);
    closeDialogs();
  }
  if (state !== previous && previous !== "unknown" && state !== "away") void redraw();
}

async function checkPresence() {
  try {
    const roster = await call("who", {}, SILENCE_MS);
    showConnection("live");
    drawPresence(roster);
  } catch (error) {
    // Any other refusal is an answer, as from a device that waits for admission.
    showConnection(isRefusal(error, "unauthorized") ? "signed out" : isRefusal(error, "offline") ? "away" : "live");
  }
}

async function countWaiting() {
  const { omitted, is_complete } = await call("inbox", { limit: 0 });
  if (connection !== "signed out") showWaiting(omitted);
  isCountComplete = is_complete;
}

/** Does a job, and then rests for twice as long as it took, so that an open tab never keeps the node busy. @param {() => Promise<unknown>} job */
async function sparingly(job) {
  const started = performance.now();
  await job();
  await pause(Math.max(2 * (performance.now() - started), LEAST_REST_MS));
}

const endOfFeed = async () => (await call("feed", { after: "now", limit: 0 }, SILENCE_MS)).cursor;

/** @param {string} cursor */
const changeAfter = (cursor) => call("feed", { after: cursor, limit: 1, wait_seconds: FEED_WAIT_SECONDS });

/** Waits on the feed and then skips to its end, so a large import costs a few redraws. */
async function followChanges() {
  const cursor = await endOfFeed();
  await sparingly(() => Promise.all([redraw(), countWaiting(), closeDialogsOfGoneMemories()]));
  await changeAfter(cursor);
}

async function pollPage() {
  if (connection === "live" && currentPage()?.polls) await sparingly(redraw);
  if (connection === "live" && !isCountComplete) await countWaiting();
}

async function checkHives() {
  if (learnHives((await call("hive_list", {})).hives)) await redraw();
}

/** @param {() => Promise<unknown>} job @param {number} restMs */
async function keepDoing(job, restMs) {
  for (;;) {
    // A hidden tab holds none of the browser's few connections. `checkPresence` is what reports a failure.
    await (document.hidden ? pause(LEAST_REST_MS) : job().then(() => pause(restMs), () => pause(POLL_MS)));
  }
}

/** @param {() => Promise<void>} drawFirstPage Nothing that would slow it down starts until it has ended. */
export async function keepLive(drawFirstPage) {
  void keepDoing(checkPresence, POLL_MS);
  void keepDoing(checkHives, HIVES_POLL_MS);
  const cursor = await endOfFeed().catch(() => null);
  await drawFirstPage();
  void pause(POLL_MS).then(() => keepDoing(pollPage, POLL_MS));
  // The first page is drawn again only once something has changed, or if that cannot be told.
  if (cursor !== null) await countWaiting().then(() => changeAfter(cursor)).catch(() => {});
  void keepDoing(followChanges, 0);
}
