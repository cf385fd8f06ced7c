// The node's warnings, as the first screen and the page of devices show them.

/** Requests to join are left to the inbox. @param {Hive.NodeStatus} status */
export const warningsOf = ({ warnings, join_requests }) => warnings.filter((warning) => !join_requests.includes(warning));
