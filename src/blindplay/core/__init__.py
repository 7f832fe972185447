"""The vocabulary of play: actions, observations, steps, colours and the score. Pure."""
