"""The replica, which keeps views in step with the set. It knows features only through a table of kinds."""
