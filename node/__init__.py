"""The node: one process that owns the store, the index, the local API and the peer connections."""
