"""Kilo has OpenCode's tables. It is written in the last generation, so that both are tried."""

from support.recorders.opencode import LatestSession


class Session(LatestSession):
    database = "kilo.db"
