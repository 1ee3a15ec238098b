"""Lasting facts from what people typed, read from transcripts behind an opt-in gate."""
