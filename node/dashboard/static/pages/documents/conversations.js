// The archived conversations, and a search of what was said in them.

import { call } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { projectChoice } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty, meta } from "../../shared/parts.js";
import { counted, named, preview, when } from "../../shared/text.js";
import { filters, searchBox } from "./filters.js";

const PAGE_SIZE = 30;
const TITLE_CHARS = 80;
const PASSAGES_SEARCHED = 200;

/** @param {Hive.Conversation} conversation */
export const describe = ({ agent, project, branch, message_count, ended }) => [
  named(agent), project ? named(project) : "no project", branch && ["branch ", named(branch)],
  counted(message_count, "message"), when(ended),
];

/** @param {Hive.Conversation} conversation */
const conversationRow = (conversation) =>
  h("a.row.single", { href: link("conversation", { id: conversation.id }), "data-key": conversation.id },
    h("div", {}, preview(conversation.title || "Untitled"), meta(...describe(conversation))));

/** @param {Hive.Memory} passage */
const hitRow = ({ id, source, text, passage, project, created }) =>
  h("a.row.single", { href: link("conversation", { id: source?.session, turn: source?.message }), "data-key": id },
    h("div", {}, preview(passage?.text ?? text),
      meta(source?.title && ["in ", named(source.title.slice(0, TITLE_CHARS))],
        source?.agent && named(source.agent), project && named(project), when(created))));

/** @param {string} [project] */
async function conversationList(project) {
  const offset = offsetAsked();
  const { conversations, omitted } = await call("conversation_list", { project, offset, limit: PAGE_SIZE });
  if (!conversations.length && !offset) {
    return empty("No conversations",
      "The node can archive your agents' sessions. They stay on its device, so a link from hivenode ui --remote shows none.",
      "hivenode conversation import ~/.claude/projects");
  }
  return [
    conversations.length && [
      h("p.quiet", {}, `${counted(offset + conversations.length + omitted, "conversation")}, the latest first`),
      h("div.rows", {}, conversations.map(conversationRow)),
    ],
    pager({ shown: conversations.length, omitted, size: PAGE_SIZE }),
  ];
}

/** @param {string} query @param {string} [project] */
async function hitList(query, project) {
  const { results, omitted } = await call("search", { query, project, scope: "sources", passages: true, limit: PASSAGES_SEARCHED });
  const [hits, offset] = [results.filter((each) => each.source?.session), offsetAsked()];
  if (!hits.length) return empty("Nothing that was said matches", "Try other words, or all projects.");
  const shown = hits.slice(offset, offset + PAGE_SIZE);
  return [
    h("p.quiet", {}, `${counted(hits.length, "passage")}, best match first${omitted ? ". More words would find others" : ""}`),
    h("div.rows", {}, shown.map(hitRow)),
    pager({ shown: shown.length, omitted: Math.max(hits.length - offset - PAGE_SIZE, 0), size: PAGE_SIZE }),
  ];
}

/** @type {OpenPage} */
export function open(visit) {
  const form = filters(visit, searchBox("Search what was said", visit.asked.query), projectChoice(visit.asked.project));
  return {
    title: "Conversations",
    fixed: form,
    // The feed does not report conversations. A search is not repeated, since each is logged.
    get polls() {
      return !filledIn(form).query;
    },
    load() {
      const { query, project } = filledIn(form);
      return query ? hitList(query, project) : conversationList(project);
    },
  };
}
