"""Noticing, from evidence in this game, that a player is stuck."""

from blindplay.workspace.alerts.alert import Alert
from blindplay.workspace.alerts.detector import StuckDetector

__all__ = ["Alert", "StuckDetector"]
