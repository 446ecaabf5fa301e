"""The work that runs on a schedule."""
