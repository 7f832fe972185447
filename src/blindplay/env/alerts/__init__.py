"""Telling a player that it may be stuck, with the evidence from its own play."""

from blindplay.env.alerts.alert import Alert
from blindplay.env.alerts.detector import Activity, StuckDetector

__all__ = ["Activity", "Alert", "StuckDetector"]
