"""Commands that agents may run. None of them can import the owner key's code."""
