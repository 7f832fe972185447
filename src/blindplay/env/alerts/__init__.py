"""Noticing, from evidence in this game, that a player is stuck."""

from blindplay.env.alerts.alert import Alert
from blindplay.env.alerts.detector import StuckDetector

__all__ = ["Alert", "StuckDetector"]
