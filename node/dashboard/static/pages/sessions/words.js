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
  "used": "Reported what helped",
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
  "pinned": "Pinned by the owner",
  "preference": "Standing preferences",
  "handoff": "The last handoff",
  "named by the handoff": "Named by the handoff",
  "made handoff": "Where the last session left off",
  "open task": "Open tasks",
  "offered task": "Offered to this session",
  "essential": "How to build, test or deploy",
  "valued": "Important, used or corroborated",
  "latest decision": "The latest decisions",
  "other": "Given because there was room",
  "lesson": "Lessons from proposals",
  "query": "Matched the query",
  "file": "Anchored to the file",
  "error": "Matched the error",
  "changed code": "About code that the session changed",
  "passage": "Matching passages from sources",
}));

/** @param {Hive.ActivityItem} item */
export const eventOf = ({ operation, sort }) =>
  (sort === "refused" ? "Was refused" : EVENTS.get(operation) ?? `Called ${spaced(operation)}`);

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
