// A page is redrawn at every change of the hive, and most changes are to something else.

/**
 * Wraps a costly call so that it is made again only when its arguments differ from the last time, or it failed.
 * @template {unknown[]} Arguments
 * @template Reply
 * @param {(...given: Arguments) => Promise<Reply>} job
 * @returns {(...given: Arguments) => Promise<Reply>}
 */
export function rememberingLast(job) {
  /** @type {{key: string, reply: Promise<Reply>} | null} */
  let last = null;
  return (...given) => {
    const key = JSON.stringify(given);
    if (last?.key !== key) {
      last = { key, reply: job(...given) };
      last.reply.catch(() => (last = null));
    }
    return last.reply;
  };
}

/**
 * What changes whenever a note or its past does. An erase takes two steps: the note is written afresh, and then its earlier
 * edits are destroyed. The second leaves the version as it was, and shows only in the number of edits.
 * @param {Hive.Note} note
 */
export const stateOf = ({ version, edits }) => `${version} ${edits}`;
