"""The use cases that follow a host's accounts and models."""
