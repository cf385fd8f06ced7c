// The first screen.

import { call } from "../../shared/api.js";
import { memoryRows } from "../../shared/memories.js";
import { empty } from "../../shared/parts.js";

/** @type {OpenPage} */
export const open = () => ({
  title: "Home",
  async load() {
    const { results } = await call("search", { limit: 8 });
    if (!results.length) return empty("No live memories yet", "Connect an agent, so that it saves what it learns.", "hivenode setup");
    return memoryRows(results);
  },
});
