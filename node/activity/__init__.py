"""The activity log's operations, and what the API records in it. The log is `access/activity.py`."""
