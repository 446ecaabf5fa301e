"""Small linear models that judge sentences, turns and requests. They are fitted on the files in `examples/`."""
