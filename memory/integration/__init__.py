"""What a host project tells us: its accounts, whom a request acts for, its hooks and its registered models."""
