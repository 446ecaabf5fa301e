"""What the tests and the benchmarks share: processes, a fake model provider and the readers of chats."""
