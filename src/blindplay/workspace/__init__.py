"""The player's Python session: the sandbox, its API, turn reports and stuck alerts."""
