"""The listener through which other machines reach the API. `api/remote.py` answers them."""
