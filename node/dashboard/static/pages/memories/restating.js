// Saying a memory again in a person's own name, and what that does besides. The memory's page and the inbox share this.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { notice } from "../../shared/parts.js";
import { named } from "../../shared/text.js";

/** @param {Hive.Memory} memory */
export const hasDates = ({ valid_from, valid_until }) => Boolean(valid_from || valid_until);

/**
 * Stands for a memory, and anchors it to its code as that now is. Support stays in the memory's own hive, but it would lift its dates.
 * @param {Hive.Memory} memory @param {string | null | undefined} worktree @param {string | null} [why]
 */
export function confirmMemory(memory, worktree, why) {
  const { id, text } = memory;
  const kind = /** @type {Hive.Remember["kind"]} */ (memory.kind);
  return hasDates(memory) ? call("remember", { text, kind, replaces: id, why, worktree }) : call("support", { id, why, worktree });
}

/**
 * A new statement goes to the hive that now has the project, whose readers may never have seen the old one.
 * @param {Hive.HiveSummary | null | undefined} home That hive, if it is not the old statement's.
 */
export function moveWarning(home) {
  return home && h("p.notice", {},
    "Its project has changed hives since this was written. Saving puts the text in the hive ", named(home.name),
    home.readers.length > 0 && [", which ", home.readers.map((reader, at) => [at > 0 && ", ", named(reader)]), " can read"], ".");
}

/** A correction is the person's own statement, so it does not wait for a verdict on the old one. @param {Hive.Memory} memory */
export function releaseWarning({ state }) {
  if (state === "held") {
    return notice("it is held for the owner's review. Saving states it in your own name, so agents are given it without that review, " +
      "unless the write guard holds it again. To leave it to the owner, select it in the inbox");
  }
  return state === "refuted" &&
    notice("it was retracted or rejected. Saving states it in your own name, so agents may be given it again, even with the same words");
}
