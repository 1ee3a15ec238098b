"""Trace consolidation: an agent distils unread sessions into memories for review."""
