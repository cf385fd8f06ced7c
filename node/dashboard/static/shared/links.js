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

/** The page that shows something that a search can find. @param {Hive.Memory} memory */
export function addressOf({ kind, id, name, project }) {
  if (kind === "note") return link("note", { name, project });
  return link(kind === "proposal" ? "proposal" : "memory", { id });
}
