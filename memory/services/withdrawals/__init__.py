"""Takes sentences and facts out of all recall, on a call or because the user asks for it in a chat."""
