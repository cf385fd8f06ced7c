// The node's warnings, as the first screen and the page of devices show them.

/** Requests to join are left to the inbox, whose command also names the hive. @param {Hive.NodeStatus} status */
export const warningsOf = ({ warnings }) => warnings.filter((warning) => !warning.includes(" asks to join as a device of "));
