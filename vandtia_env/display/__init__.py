"""A game as text or as a picture. `tabletop` follows its moves, and the rest show its scenes."""
