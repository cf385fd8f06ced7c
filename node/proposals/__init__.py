"""The proposal ledger."""
