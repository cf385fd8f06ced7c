// The owner's commands for a proposal, which the person completes here and runs in a terminal.
//
// A command never has a placeholder. What is not filled in is an empty argument, which the node refuses.

import { command, hiveOption, quoted } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { field, panel } from "../../shared/parts.js";
import { number, short } from "../../shared/text.js";

/** @typedef {{title: string, verb: string, words: string, needs: Record<string, string>, remark?: string}} Act */
/** @typedef {Map<string, string>} Typed What the person has filled in, by the option that it is for. */

// The most evaluations that one decision can name.
const MOST_CONSIDERED = 500;

/** @param {Hive.Proposal} proposal @returns {Act[]} */
function decisions({ evaluations }) {
  const named = evaluations.slice(-MOST_CONSIDERED);
  const considered = named.map((each) => `--considered ${short(each.id)}`).join(" ");
  const remark = named.length < evaluations.length
    ? `It names the latest ${number(named.length)} evaluations, which is the most that a decision can.`
    : named.length > 1 ? `It names each of the ${number(named.length)} evaluations.` : undefined;
  const accept = { title: "Accept", verb: "decide", words: `accept ${considered}`, needs: {}, remark };
  const reject = { title: "Reject", verb: "decide", words: `reject ${considered || "--no-evaluation"}`, needs: {} };
  return considered ? [accept, reject] : [reject];
}

/** What may follow the proposal's present head. @param {Hive.Proposal} proposal @returns {Act[]} */
function acts(proposal) {
  const { status, decision, lifecycle, superseded_by: successor } = proposal;
  const supersede = { title: "Supersede", verb: "supersede", words: "", needs: { by: "The id of the proposal that takes its place" } };
  const needs = { revision: "The revision that was reverted", reference: "The revert: a commit, a ticket or a link" };
  const rollBack = { title: "Record a rollback", verb: "rollback", words: "", needs, remark: "This only records it, and reverts nothing." };
  if (status === "conflicted") return decisions(proposal);
  if (status === "draft") return [...decisions(proposal), supersede];
  const canRollBack = decision?.action === "accepted" && !lifecycle.some((step) => step.action === "rolled_back");
  return [...(canRollBack ? [rollBack] : []), ...(successor ? [] : [supersede])];
}

/** @param {Hive.Proposal} proposal @param {Act} act @param {Typed} typed */
function commandFor({ id, heads, hive = "first" }, { verb, words, needs }, typed) {
  const options = [...Object.keys(needs), "why"].map((name) => `--${name} ${quoted(typed.get(name)?.trim() ?? "")}`);
  const parts = ["hivenode owner", verb, short(id), words, "--head", heads.map(short).join(","), ...options];
  return parts.filter(Boolean).join(" ") + hiveOption(hive);
}

/** @param {Hive.Proposal} proposal @param {Typed} typed @param {() => void} changed */
export function ownersPanel(proposal, typed, changed) {
  /** @param {string} name @param {string} label */
  function input(name, label) {
    /** @param {{currentTarget: HTMLInputElement}} event */
    function oninput({ currentTarget }) {
      typed.set(name, currentTarget.value);
      changed();
    }
    return field(label, h("input", { "data-key": name, value: typed.get(name), oninput, autocomplete: "off", dir: "auto" }));
  }
  /** @param {Act} act */
  const section = (act) =>
    h("section.proposal-act", { "data-key": act.title, "aria-label": act.title },
      h("h3", {}, act.title),
      act.remark && h("p.quiet", {}, act.remark),
      Object.entries(act.needs).map(([name, label]) => input(name, label)),
      command(commandFor(proposal, act, typed)));
  const possible = acts(proposal);
  const isUnevaluated = !proposal.evaluations.length && ["draft", "conflicted"].includes(proposal.status);
  return possible.length > 0 && panel("For the owner",
    h("p.quiet", {}, "These need the owner's key, so run one in a terminal on the owner's device. It is refused until you fill it in.",
      isUnevaluated && " A proposal can be accepted only once it has an evaluation."),
    input("why", "Your reason"),
    possible.map(section));
}
