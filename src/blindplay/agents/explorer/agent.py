"""The explorer's loop."""

from blindplay.agents.frame_change import FrameChangeAgent


class Explorer(FrameChangeAgent):
    pass
