"""Sessions: indexing, searching, reading and forgetting transcripts."""
