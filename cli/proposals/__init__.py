"""The commands of the proposal ledger."""
