"""Links between sessions and the files that they wrote and read."""
