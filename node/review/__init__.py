"""What needs a person: writes that wait for the owner, and the audit."""
