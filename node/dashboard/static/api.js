// Calls to the node. The token is kept by origin, so no other port of this machine can read it.

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

async function post(path, token, fields) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  let reply;
  try {
    reply = await (await fetch(path, { method: "POST", headers, body: JSON.stringify(fields) })).json();
  } catch {
    throw new Refusal({ code: "offline", message: "the node is not answering; run `hivenode ui`" });
  }
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

export async function signIn(code) {
  localStorage.token = (await post("/sign-in", code, {})).token;
}

export const call = (operation, fields = {}) => post(`/v1/${operation}`, localStorage.token, fields);
