"""From records to passages and their vectors."""
