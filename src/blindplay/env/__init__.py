"""One game with its workspace: the session, the player's calls, reports and alerts."""
