// What waits in the inbox.

import { call } from "../../shared/api.js";

export const waitingByKind = async () => [{ label: "For review", count: (await call("review", { limit: 0 })).omitted, href: "#/inbox" }];
