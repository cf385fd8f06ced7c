"""A node's several hives: which are open, which project is in which, and the operations that change that.

The *first* hive is the one in the home itself. Each *further* hive has its own owner, members, store and
index, in a folder under `hives/`. The *local* hive is made by the first `--local` write, and has no peers.
The device has one key in all of them, because a peer checks that key before it can say which hive it wants.

Privacy comes from which hive an entry is in. `node/routing/` chooses that for each request.
"""
