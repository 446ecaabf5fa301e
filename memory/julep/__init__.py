"""Julep's platform: tasks, executions, tools, files, secrets and usage. No other package imports it."""
