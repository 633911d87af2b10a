"""A game as text or as a picture. `spectator` follows its moves, and the rest show its scenes."""
