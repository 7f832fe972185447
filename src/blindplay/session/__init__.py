"""One game being played: its rules, budget, history and journal."""
