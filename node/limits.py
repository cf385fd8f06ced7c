"""The node's own limits, each with its reason. Those that all nodes must share are in `crdt/limits.py`."""

# Connections.
DIALLED_LINKS = 8  # Enough for a random graph to stay connected, with traffic that ignores the hive's size.
ACCEPTED_LINKS = 64
LINKS_PER_DEVICE = 4  # A copied home is one device in several processes.
GREETINGS = 32  # Connections that have not yet proved a device.
GREETING_SECONDS = 20
CONNECT_SECONDS = 4
HEARTBEAT_SECONDS = 20
SILENT_SECONDS = 10  # `sync` gives up on a peer that sends and takes nothing for this long.
REPAIR_SECONDS = 30
REDIAL_SECONDS = (0.25, 30.0)  # The first and the longest pause.
ADDED_ADDRESSES = 256
INVITE_SECONDS = 7 * 86_400

# Background work that the disk has refused is tried again this soon, since room may be made at any time.
DISK_RETRY_SECONDS = 10

# The local API.
REQUEST_BYTES = 32 << 20
REQUEST_STRINGS = 500_000  # A full batch has 300,000. Each costs memory before any limit on a list applies.
# Any JSON at all can take twenty times its size in memory, so these requests are smaller.
SETTING_REQUEST_BYTES, MCP_REQUEST_BYTES = 1 << 20, 4 << 20
REQUEST_ITEMS = 1_000
RESULTS = 1_000
RESULT_CHARS = 200_000  # All the text in one list of results.

# One call of `markdown_parse`. Past the last three, text is left as it was written.
MARKDOWN_CHARS = 1_000_000  # The longest note that merging may leave writable.
MARKDOWN_TOKENS = 60_000  # About 12,000 items of lists, or 20,000 cells, which a browser lays out quickly.
MARKDOWN_STEPS = 100_000  # Marks, and the stretches between them. The longest note of prose takes half.
MARKDOWN_DEPTH = 32  # Sixteen lists within each other.
QUERY_TERMS = 256  # A pasted page is still a quick search.
QUERY_CHARS = 20_000  # The rest of a longer query is not read.
QUERY_OPERATORS = 16  # Phrases and exclusions. Further ones are plain words.
WHERE_CHARS, WHERE_CONDITIONS, WHERE_DEPTH = 4_000, 64, 16  # Far more than a person types.
WHERE_TERMS = 5_000  # The words of one segment that a prefix stands for.
WHERE_SECONDS = 5
CONTEXT_CHARS = 1_000_000
EVIDENCE = 200  # Voices listed for one memory.
TOKENS = 256
TOKEN_WRITES_PER_HOUR = 500  # By default. A busy agent saves a few dozen memories an hour.
TOKEN_SECONDS = 3_650 * 86_400  # The longest life of a token that expires at all.
FAILED_ATTEMPTS = 10  # In a minute, from one address of another machine.
REMOTE_CONNECTIONS = 256  # Past this, the oldest that has shown no token is cut.
DASHBOARD_LINK_SECONDS = 600  # The one-time link that `hivenode ui` prints.
DASHBOARD_LOGIN_SECONDS = 7 * 86_400
FEED_WAIT_SECONDS = 60
CHAIN = 10_000  # Replacements followed from one memory to its head.

# Relations.
RELATIONS = 32  # Links read, and listed, for one memory.
RESTATEMENTS = 32  # Wordings in one group. Further ones read as results of their own.
OPPONENTS = 3  # Conflicting memories that are shown beside one memory.
NEIGHBOURS = 3  # Named in a write's reply.
SHOWN_SESSIONS = 1_000  # Sessions for which the node knows what they were shown.
SHOWN_MEMORIES = 4_000  # For one session. One that was shown more is taken to have seen everything.

# Dispatch.
CLASS_CHARS = 60
DISPATCH_CHARS = 2_000  # The start of a request that is read to choose an agent.
TASK_DEPTH = 32  # Subtasks of subtasks.
RECEIPTS = 30  # On the board. That of one task has as many as its limit.
OPEN_OFFERS = 3  # An agent that has this many is passed no waiting task until it has dealt with one.
OFFERS_AT_ONCE = 8  # The waiting tasks that a node ranks in one second.
RECORD_TASKS = 200  # The finished, and the unfinished, tasks that are counted for one agent.

# The activity log. A busy day of several agents makes about 2,000 records.
ACTIVITY_RECORDS = 10_000
ACTIVITY_USES = 2_000  # Calls of `used`, which are kept apart from the rest.

# Tools' settings. One tool's are one file, which each change writes whole.
TOOLS = 256  # As many as there can be tokens.
TOOL_SETTINGS = 256
TOOL_VALUE_BYTES, TOOL_SETTINGS_BYTES = 16 << 10, 256 << 10  # As JSON: one value, and all of one tool's.
TOOL_VALUE_DEPTH = 16  # Without it, the interpreter's stack would decide what can be read back.
TOOL_SETTING_CHANGES_PER_HOUR = 3_600  # For one token: enough to save a feed's cursor every second.
SHOWN_TOOL_LINKS = 20  # Listed by `show`.

# The owner.
ERASED_PER_ACT = 2_000  # Subjects, and entries.
SHORTEST_NEEDLE = 4  # Fewer characters would erase by accident.
PROOF_SECONDS = 300  # How long an owner-signed request is good for.
CONFIRM_SECONDS = 10  # How long `sync` waits for connected peers to confirm an erase.
