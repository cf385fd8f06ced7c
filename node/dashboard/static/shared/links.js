// The addresses of pages. An address is `#/PAGE?FIELDS`.

/** @param {string} page @param {Record<string, string | number | null | undefined | false>} [fields] */
export function link(page, fields = {}) {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  const query = new URLSearchParams(given).toString();
  return `#/${page}${query && `?${query}`}`;
}

/** The page and the fields in the address bar. */
export function currentAddress() {
  const [, page = "", query] = /^#\/([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  return { page, fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** The domain and the page, if a note is a page of a wiki. @param {{name?: string | null}} memory */
export function wikiPageOf({ name }) {
  const [, domain, page] = /^wiki\/([^/]+)\/((?:entities|concepts|summaries)\/[^/]+)$/.exec(name ?? "") ?? [];
  return domain && page ? { domain, page } : null;
}

/**
 * The page that shows a memory, or anything else that has an id.
 * @param {{id: string, kind: string | null, name: string | null, project: string | null, source?: Hive.SourceCitation | null}} thing
 */
export function addressOf({ kind, id, name, project, source }) {
  const wikiPage = wikiPageOf({ name });
  if (kind === "note" || kind === "page") return wikiPage ? link("page", { ...wikiPage, project }) : link("note", { name, project });
  if (source?.session) return link("conversation", { id: source.session, turn: source.message });
  return link(kind === "proposal" || kind === "task" || kind === "handoff" ? kind : "memory", { id });
}
