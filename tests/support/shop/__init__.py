"""A host's app, which the fixture `shop` installs."""
