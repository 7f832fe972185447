"""Every setting, and the one reader of flags, variables and files."""
