"""What goes into a prompt, and how it is written."""
