"""Why games were lost, and where the tokens went."""
