"""blindplay: a language model plays ARC-AGI-3 by reasoning and writing Python.

These names, for writing an agent, are the whole public Python surface.
"""

from blindplay.core.actions import Action, click
from blindplay.core.errors import Refused, Stop
from blindplay.core.steps import Observation, Step

__all__ = ["Action", "Observation", "Refused", "Step", "Stop", "click"]
