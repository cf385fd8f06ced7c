"""The limits on reading a checkout, each with its reason."""

FILE_BYTES = 1 << 20  # A larger file is generated or is data, and would take most of a second to read.
LINE_CHARS = 300  # Only this much of a line is matched against the patterns, which bounds their cost.
COMPARED_LINES = 100_000  # In looking for moved lines. Only a long range in a long file comes near it.
GIT_OUTPUT_BYTES = 64 << 20  # The names of about a million files.

PATIENT_SECONDS = 10.0  # For a call that has no deadline, because a person or an agent asked for it.
NAMESAKES_SECONDS = 0.3  # Looking for namesakes only helps to follow a later move, so it may not take long.
FORMER_PATHS_SECONDS = 0.15  # A hook asks for these, and has 250 ms in all.

WORKTREES = 16  # More checkouts than one person has agents working in.
CACHED_SOURCE_BYTES = 8 << 20  # A file that has been parsed takes about ten times its size.
CACHED_ANSWERS = 4_096  # Of git, for one checkout.
NAME_SECONDS = 600  # A repository's name can also change through settings that are not watched.
IGNORED_SECONDS = 60  # Likewise the user's global list of ignored files.

MENTIONS = 32  # Paths in one text, and as many symbols.
DEFINING_FILES = 60  # A name that more files seem to define is too common to identify anything.
LARGE_CHECKOUT_FILES = 5_000  # A smaller one is searched in time, unless the machine is busy for a moment.
FAILED_SEARCH_SECONDS = 600  # For this long, writes do not wait for a search that has proved too slow.
GUESSED_FILES = 200  # They are searched in its place, and their paths must fit one command.
RECENT_COMMITS = 20  # Memories tend to be about the code that is being worked on.
RECENT_SECONDS = 60  # Listing the edited files looks at every file, so a list is reused for this long.
RENAME_CANDIDATES = 100  # New files that are compared with one that has disappeared.
RENAMES = 8  # Successive names of one file.
