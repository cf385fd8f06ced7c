// One conversation's transcript. `turn` in its address is the number of a message to open it at.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, meta, panel } from "../../shared/parts.js";
import { counted, named, prose } from "../../shared/text.js";
import { targetAddress } from "./addresses.js";
import { describe } from "./conversations.js";
import { goTo, onArrival } from "./headings.js";
import { newParser, rendered } from "./markdown.js";

/** @typedef {import("../../shared/dom.js").Child} Child */

// A message has up to 6,000 characters and a reply 200,000, so the node never cuts a page of this size short.
const PAGE_SIZE = 30;
const TITLE_CHARS = 200;

/** @param {Hive.Conversation} conversation */
const heading = (conversation) =>
  panel(null,
    h(conversation.title.length > 100 ? "h1.long" : "h1", {}, prose(conversation.title.slice(0, TITLE_CHARS) || "Untitled")),
    meta(...describe(conversation), h("a", { href: link("session", { session: conversation.id }) }, "What it was told and saved")),
    conversation.files.length && h("details.doc-files", {},
      h("summary", {}, `${counted(conversation.files.length, "file")} edited`),
      h("ul.doc-list", {}, conversation.files.map((file) => h("li", {}, h("code", {}, file))))));

/** @param {Hive.Conversation} conversation @param {Hive.ConversationMessage} message @param {Child} body @param {boolean} isAsked */
function turnOf({ id, agent }, { number, role, time, error }, body, isAsked) {
  const date = new Date(time);
  const speaker = role === "assistant" ? named(agent) : role === "user" ? "User" : "Tool";
  return h("article.doc-turn", { "data-key": number, "data-role": role, "aria-current": isAsked && "true" },
    h("div.doc-speaker", {}, h("strong", {}, speaker),
      h("a", { href: link("conversation", { id, turn: number }), title: `Message ${number}, ${date.toLocaleString()}` },
        date.toLocaleTimeString([], { timeStyle: "short" }))),
    h("div", {}, body, error && h("p.bad", {}, badge("failed", "bad"), " ", prose(error))));
}

/** @type {OpenPage} */
export function open({ asked, setAddress }) {
  const id = asked.id ?? "";
  const turn = offsetAsked("turn");
  const parse = newParser();
  const arrived = onArrival(() => goTo(document.querySelector(".doc-turn[aria-current]")));
  // The pager works from `offset`. It leaves that field out for the first page, where `turn` would then lead back here.
  if (turn) setAddress({ id, offset: Math.floor((turn - 1) / PAGE_SIZE) * PAGE_SIZE, at: turn });
  const marked = offsetAsked("at");

  async function load() {
    const { conversations: [conversation], omitted } = await call("conversation_show", { id, first: offsetAsked() + 1, limit: PAGE_SIZE });
    if (!conversation) return null;
    const { messages, project } = conversation;
    // Agents write Markdown. What a person types or pastes, and a tool's line, would be garbled by it.
    const trees = await parse(messages.map(({ role, text }) => (role === "assistant" ? text : "")));
    const links = { addressOf: (/** @type {string} */ name, /** @type {string | null=} */ part) => targetAddress(name, { project }, part) };
    const turns = messages.map((message, at) => {
      const body = message.role === "assistant" ? rendered(trees[at], links) : h("div.prose", {}, message.text);
      return turnOf(conversation, message, body, message.number === marked);
    });
    const pages = () => pager({ shown: messages.length, omitted, size: PAGE_SIZE });
    arrived();
    return [heading(conversation), turns.length && pages(), h("div.doc-turns", {}, turns), pages()];
  }

  return { title: "Conversation", polls: true, load };
}
