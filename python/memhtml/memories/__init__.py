"""Memories: HTML files in git, and their index. Nothing here reads a trace."""
