"""Calls that go to a server over HTTP. Nothing here needs a database or Django's settings."""
