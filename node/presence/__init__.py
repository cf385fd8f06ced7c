"""Sessions and beats, which live in memory only."""
