// The addresses of notes and wiki pages, and where a `[[link]]` leads.
//
// `project` in an address is where the reader stands, as `--project` is for the command. It stays the same from link to
// link, so each one gives the note that `hivenode note read` gives there: the project's own, or else the global one.

import { link } from "../../shared/links.js";

/** @typedef {{project?: string | null, global?: boolean}} Place */

const WIKI_NOTE = /^wiki\/([^/]+)\/((?:entities|concepts|summaries|raw)\/[^/]+)$/i;

/** The fields of a read, from an address. @param {Visit["asked"]} asked @returns {Place} */
export const placeAsked = ({ project, global }) => (global ? { global: true } : project ? { project } : {});

/** The fields that reach exactly this note or domain. @param {{project: string | null}} item @returns {Place} */
export const placeOf = ({ project }) => (project ? { project } : { global: true });

/** @param {string} page @param {Place} place @param {Parameters<typeof link>[1]} fields */
export const linkAt = (page, { project, global }, fields) => link(page, { ...fields, project, global: global && 1 });

/** A note's own address. A read from no project finds the global note first. @param {{name: string, project: string | null}} note */
export const noteAddress = ({ name, project }) => link("note", { name, project });

/** The domain and the page that a note's name stands for, if it is part of a wiki. @param {string} name */
export function wikiPageOf(name) {
  const [, domain, page] = WIKI_NOTE.exec(name) ?? [];
  return domain && page ? { domain, page } : null;
}

/** Where `[[name#heading]]` leads. @param {string} name @param {Place} place @param {string | null} [heading] */
export function targetAddress(name, place, heading) {
  const wiki = wikiPageOf(name);
  return wiki ? linkAt("page", place, { ...wiki, heading }) : linkAt("note", place, { name, heading });
}

/** A name without its case and spacing, as the node compares names. @param {string} name */
export const folded = (name) => name.normalize("NFC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");
