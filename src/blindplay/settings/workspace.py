"""The workspace's settings."""

from typing import Literal

from pydantic import BaseModel, PositiveFloat, PositiveInt

from blindplay.core.palette import DIGITS, LETTERS


class WorkspaceSettings(BaseModel, frozen=True, extra="forbid"):
    sandbox: Literal["auto", "bubblewrap", "landlock", "none"] = "auto"
    board: Literal["letters", "digits"] = "letters"
    pictures: bool = True
    call_seconds: PositiveFloat = 60
    memory_mb: PositiveInt = 4096
    disk_mb: PositiveInt = 256

    @property
    def symbols(self) -> str:
        """The character that stands for each colour."""
        return LETTERS if self.board == "letters" else DIGITS
