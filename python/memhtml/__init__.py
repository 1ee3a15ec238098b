"""A memory with provenance for coding agents."""
