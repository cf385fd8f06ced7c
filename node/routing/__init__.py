"""Takes each request to the hives that it is about, and merges their answers.

Handlers know one hive each. `hives/reach.py` has the rules for which hives a request may use. `router.py`
says how each operation is routed, and the other modules have the routes that need more than a line.
"""
