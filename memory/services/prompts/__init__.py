"""Builds a chat's prompt: its history, cut to a budget, with recall in the user's turns."""
