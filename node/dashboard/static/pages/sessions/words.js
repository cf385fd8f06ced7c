// The activity log's events and reasons as a person would say them.

import { spaced } from "../../shared/text.js";

const EVENTS = new Map(Object.entries({
  "session-start": "At the start of the session",
  "subagent-start": "At the start of a subagent",
  "prompt": "At a prompt",
  "pre-tool": "Before a tool ran",
  "post-tool": "After a tool ran",
  "tool-failed": "After a tool failed",
  "pre-compact": "Its context was about to be compacted",
  "context": "Asked for context",
  "search": "Searched",
  "used": "Reported as used",
  "remember": "Saved",
  "remember_many": "Saved",
  "decide": "Saved a decision",
  "idea": "Saved an idea",
  "support": "Confirmed",
  "retract": "Retracted",
  "retract_many": "Retracted",
  "relate": "Related two memories",
  "outcome": "Recorded an outcome",
  "note_write": "Wrote a note",
  "note_append": "Added to a note",
  "handoff": "Left a handoff",
  "task_add": "Added a task",
  "dispatch": "Dispatched a task",
  "task_claim": "Claimed a task",
  "task_decline": "Declined a task",
  "task_done": "Finished a task",
  "task_reopen": "Reopened a task",
  "proposal_submit": "Made a proposal",
  "proposal_evaluate": "Evaluated a proposal",
}));

const REASONS = new Map(Object.entries({
  "pinned": "The owner pinned it",
  "preference": "A standing preference",
  "handoff": "The last handoff",
  "named by the handoff": "The handoff names it",
  "made handoff": "Where the last session left off",
  "open task": "An open task",
  "offered task": "A task offered to this session",
  "essential": "It says how to build, test or deploy",
  "valued": "It is important, used or corroborated",
  "latest decision": "One of the latest decisions",
  "other": "There was room for it",
  "lesson": "A lesson from a proposal",
  "query": "It matches the query",
  "file": "It is anchored to the file",
  "error": "It matches the error",
  "changed code": "The session changed the code that it is about",
  "passage": "A matching passage from a source",
}));

/** @param {Hive.ActivityItem} item */
export const eventOf = ({ operation, sort }) =>
  (sort === "refused" ? `Was refused: ${spaced(operation)}` : EVENTS.get(operation) ?? `Called ${spaced(operation)}`);

/** A reason that this page does not know is shown as the node gave it. @param {string} why */
export function reasonOf(why) {
  const chance = /^prompt ([\d.]+)$/.exec(why)?.[1];
  if (chance) return `Judged ${Math.round(Number(chance) * 100)}% likely to help with the prompt`;
  const [, task, status] = /^lesson for task (\w+): (.*)$/.exec(why) ?? [];
  return status ? `A lesson for task ${task}, from a proposal that is ${spaced(status)}` : REASONS.get(why) ?? why;
}

/** What an event's text is. @param {Hive.ActivityItem} item */
export function subjectOf({ operation, memories }) {
  if (operation === "prompt") return "Prompt";
  if (!operation.includes("tool")) return "Query";
  return operation === "tool-failed" || memories.some(({ why }) => why === "error") ? "Error" : "File";
}
