"""`search --where`: a filter in Whoosh's query language, which Whoosh's own searcher answers.

`parsing.py` turns the expression into a Whoosh query over our terms, and `matching.py` runs it on each
segment. What it matches only narrows a search, so the caller's scope applies as it does to any other.
"""
