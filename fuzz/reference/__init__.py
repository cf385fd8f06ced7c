"""A second, slow reading of the rules, to compare the production code with.

It shares the body decoders and the hashes that name things, and nothing else. It reads every entry each time,
keeps ancestors as plain sets, and sums in fractions.
"""
