"""The limits of the format and the peer protocol, each with its reason. The node's own are in `node/`."""

# The envelope. These decide what is in the set, so they can never change.
BODY_BYTES = 1 << 20  # Room for a long document in one body.
PARENTS = 64  # Far more concurrent owner acts than one owner makes.
LATEST_TIME_MS = 253_402_300_799_999  # The end of year 9999, so every time can be written in ISO 8601.

# Bodies. One that exceeds these is skipped by the views, so every node must use the same numbers.
BODY_DEPTH = 16  # Without it, the interpreter's stack would decide what decodes.
TEXT_CHARS = 32_000  # About ten pages.
WHY_CHARS = 8_000
NAME_CHARS = 200  # Devices, principals, agents, sessions and tags.
PROJECT_CHARS = 500  # A host and a repository's path.
TAGS = 64
LINKS = 64  # Ids in one field of a body.
SAW = 4_096  # One id for each device.
LEASE_SECONDS = 7 * 86_400  # Also the longest offer.
PASSED_WORKERS = 64  # Those that an offer lists as having had their turn.
OFFER_REASONS = 16
NAMED_DEVICES = 64  # In a task's terms.
ALLOWED_AGENTS = 64  # In a project's routing policy.
UPDATE_PARTS = 4_096  # Insertions and deleted ranges in one edit of a note. Each costs a walk of the text.
PROPOSAL_ITEMS = 32  # Metrics, links or pieces of evidence in one event.
LINK_CHARS = 2_000
EVIDENCE_CHARS = 8_000  # Stored content. Anything larger is cited by its digest.
EVALUATIONS = 500  # Of one proposal from one device, so that none can crowd out another.
LIFECYCLE_EVENTS = 50  # Likewise. The quota is separate, so that evaluations cannot starve a decision.
QUARANTINED = 50  # Quarantined entries that one proposal's view lists. The rest are only counted.

# Sync.
FRAME_BYTES = 2 << 20  # The largest entry fits beside a full batch.
BATCH_BYTES = 256 << 10  # Small enough that storing one batch does not keep local writers waiting.
BATCH_ENTRIES = 500
HEAD_IDS = 16_384  # Ids in one heads or probe frame. Leaving some out costs traffic, never correctness.
WANT_IDS = 4_096  # Ids in one request for bodies.
UNKNOWN_WANTS = 100_000  # One peer's requests for the bodies of entries that this node has never seen.
GREETING_BYTES = 64 << 20  # What a dialler may send before it is admitted: about 200,000 acts.
CARDS = 100  # In one frame.
CARD_BYTES = 16 << 10
ADDRESSES = 16  # Addresses of one device.
ADDRESS_CHARS = 261  # The longest host name and a port.

# Presence.
SESSIONS = 200  # On one device. A further one takes the place of the idlest.
FILES = 200  # Paths that one session declares, and as many again observed. A folder counts as one.
PATH_CHARS = 1_024
INTENT_CHARS = 500
BEAT_BYTES = 128 << 10
BEATS = 8  # In one frame.

# What a device refuses to write. Views accept more, so these can change.
VOICES = 200  # Agent names on one device, for one memory. Three already reach the device's cap.
REPEAT_SECONDS = 3_600  # A voice that repeats itself sooner adds no entry, so a loop cannot grow the set.
TOOL_LINKS = 200  # From one memory, by one tool. Each is read whenever the memory is shown.
NOTE_CHARS = 250_000  # About eighty pages, which fit one body in any script.
OFFERS = 16  # For one dispatch, so that a task which nobody wants cannot grow the set for ever.
INVITES = 64  # Open on one device at a time, and so the most requests to join that its card can carry.

# Several hives.
HIVES = 64  # On one node. Each has a store, an index and threads of its own.
PLACEMENTS = 2_000  # Assigned projects. They all travel in one frame.
