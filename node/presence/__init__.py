"""Sessions and beats, which never enter the set."""
