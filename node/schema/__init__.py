"""The requests and replies of the local API. Clients import these, so they load nothing heavy."""
