"""The command line: thin commands over the feature packages."""
