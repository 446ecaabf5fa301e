"""The optional chat model that distils messages into facts."""
