"""Players: the built-in ones, checkpoints, and the way in for any object with `act`."""
