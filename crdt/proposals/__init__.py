"""The proposal ledger: candidates, evaluations and decisions."""
