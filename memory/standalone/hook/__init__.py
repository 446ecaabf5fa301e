"""`memoryctl hook`. A user's prompt waits for it, so it loads neither Django nor our client, and calls REST itself."""
