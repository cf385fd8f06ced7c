"""Small edits that turn good bytes into bad ones."""

from hypothesis import strategies as st

# MessagePack's markers for long containers, extensions and nothing at all.
_MARKERS = [b"\xdd\xff\xff\xff\xff", b"\xdf\xff\xff\xff\xff", b"\xd7\xff", b"\x91", b"\xc1"]

_insertions = st.sampled_from(_MARKERS) | st.binary(max_size=3)
damage = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 2), _insertions), min_size=1, max_size=3)


def damaged(data, edits):
    """Each edit is (offset, how many bytes go, the bytes that come)."""
    for at, removed, inserted in edits:
        at %= len(data) + 1
        data = data[:at] + inserted + data[at + removed :]
    return data


def random_edits(random):
    return [
        (random.randrange(1_000), random.randint(0, 2), random.choice([*_MARKERS, b"", random.randbytes(1)]))
        for _ in range(random.randint(1, 3))
    ]
