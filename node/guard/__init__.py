"""The write guard: plain rules that every write passes before it is signed. In doubt, they accept."""
