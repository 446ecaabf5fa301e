"""The routes that exist for Julep's SDK."""
