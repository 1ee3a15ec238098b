"""Recovers from a damaged database."""
