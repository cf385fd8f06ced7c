"""What `doctor` checks, and what `/metrics` reports."""
