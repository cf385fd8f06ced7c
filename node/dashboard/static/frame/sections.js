// Every page, by section. A page's script is loaded when it is first opened.

/**
 * @typedef {object} Entry
 * @property {string} name The page's part of the address.
 * @property {string} [tab] Its label in its section. A page that shows one thing has none, and is `under` a page that does.
 * @property {string} [under]
 * @property {() => Promise<{open: OpenPage}>} script
 */

/** @type {{label: string, pages: [Entry, ...Entry[]]}[]} */
export const SECTIONS = [
  { label: "Home", pages: [{ name: "", script: () => import("../pages/home/home.js") }] },
  { label: "Inbox", pages: [{ name: "inbox", script: () => import("../pages/inbox/inbox.js") }] },
  {
    label: "Memories",
    pages: [
      { name: "memories", tab: "Search", script: () => import("../pages/memories/search.js") },
      { name: "memory", under: "memories", script: () => import("../pages/memories/memory.js") },
      { name: "graph", tab: "Graph", script: () => import("../pages/graph/graph.js") },
      { name: "usage", tab: "Usage", script: () => import("../pages/sessions/usage.js") },
    ],
  },
  {
    label: "Notes",
    pages: [
      { name: "notes", tab: "Notes", script: () => import("../pages/documents/notes.js") },
      { name: "note", under: "notes", script: () => import("../pages/documents/note.js") },
      { name: "note-history", under: "notes", script: () => import("../pages/documents/history.js") },
      { name: "wiki", tab: "Wiki", script: () => import("../pages/documents/wiki.js") },
      { name: "page", under: "wiki", script: () => import("../pages/documents/page.js") },
      { name: "conversations", tab: "Conversations", script: () => import("../pages/documents/conversations.js") },
      { name: "conversation", under: "conversations", script: () => import("../pages/documents/conversation.js") },
    ],
  },
  {
    label: "Work",
    pages: [
      { name: "tasks", tab: "Tasks", script: () => import("../pages/tasks/board.js") },
      { name: "task", under: "tasks", script: () => import("../pages/tasks/task.js") },
      { name: "handoffs", tab: "Handoffs", script: () => import("../pages/handoffs/handoffs.js") },
      { name: "handoff", under: "handoffs", script: () => import("../pages/handoffs/handoff.js") },
      { name: "proposals", tab: "Proposals", script: () => import("../pages/proposals/proposals.js") },
      { name: "proposal", under: "proposals", script: () => import("../pages/proposals/proposal.js") },
      { name: "presence", tab: "Presence", script: () => import("../pages/presence/presence.js") },
    ],
  },
  {
    label: "Agents",
    pages: [
      { name: "sessions", tab: "Sessions", script: () => import("../pages/sessions/sessions.js") },
      { name: "session", under: "sessions", script: () => import("../pages/sessions/session.js") },
    ],
  },
  {
    label: "Hive",
    pages: [
      { name: "devices", tab: "Devices", script: () => import("../pages/hive/devices.js") },
      { name: "hives", tab: "Who can read", script: () => import("../pages/hive/readers.js") },
      { name: "sources", tab: "Sources", script: () => import("../pages/hive/sources.js") },
    ],
  },
];

/** @param {string} name */
export function findPage(name) {
  for (const section of SECTIONS) {
    const entry = section.pages.find((each) => each.name === name);
    if (entry) return { section, entry };
  }
  return null;
}
