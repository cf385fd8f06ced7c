"""The folder that holds a node's whole state. Clients use this too, so it loads nothing heavy."""
