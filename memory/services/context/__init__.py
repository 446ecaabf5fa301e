"""Builds a context."""
