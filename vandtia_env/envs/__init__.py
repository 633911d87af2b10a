"""The environments: one game, many games, one seat, and an adapter for each framework."""
