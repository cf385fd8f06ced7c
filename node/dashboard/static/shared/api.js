// Calls to the node. The token is kept by origin, so no other port of this machine can read it.

const PATIENCE_MS = 60_000;

/** Why a call failed. Its code is the node's, or `offline` if no answer came. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} problem */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {...string} codes */
export const isRefusal = (error, ...codes) => error instanceof Refusal && codes.includes(error.code);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : `${error}`);

/** @param {string} path @param {string} token @param {object} fields @param {number} patienceMs @param {object} [extraHeaders] */
async function post(path, token, fields, patienceMs, extraHeaders) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...extraHeaders };
  const request = { method: "POST", headers, body: JSON.stringify(fields), signal: AbortSignal.timeout(patienceMs) };
  let reply;
  try {
    reply = await (await fetch(path, request)).json();
  } catch {
    throw new Refusal({ code: "offline", message: "the node is not answering; see `hivenode status` on its machine" });
  }
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/** @param {string} code The one-time code in the link that `hivenode ui` made. */
export async function signIn(code) {
  localStorage.token = (await post("/sign-in", code, {}, PATIENCE_MS)).token;
}

/**
 * The types of the fields and the reply come from `node/schema/`.
 * @template {keyof Hive.Operations} Name
 * @param {Name} operation
 * @param {Hive.Operations[Name]["request"]} fields
 * @returns {Promise<Hive.Operations[Name]["reply"]>}
 */
export const call = (operation, fields, patienceMs = PATIENCE_MS) =>
  post(`/v1/${operation}`, localStorage.token, fields, patienceMs);

/**
 * The reply, or null if what was asked for does not exist or was forgotten.
 * @template Reply
 * @param {Promise<Reply>} calling
 */
export const unlessGone = (calling) =>
  calling.catch((error) => {
    if (isRefusal(error, "not_found", "forgotten")) return null;
    throw error;
  });

/**
 * A read of one hive, or null in a browser on another machine, which may not choose one.
 * @template {keyof Hive.Operations} Name
 * @param {string} hive Its name.
 * @param {Name} operation
 * @param {Hive.Operations[Name]["request"]} fields
 * @returns {Promise<Hive.Operations[Name]["reply"] | null>}
 */
export const callInHive = (hive, operation, fields) =>
  post(`/v1/${operation}`, localStorage.token, fields, PATIENCE_MS, { "Hivenode-Hive": encodeURIComponent(hive) })
    .catch((error) => {
      if (isRefusal(error, "unauthorized")) return null;
      throw error;
    });
