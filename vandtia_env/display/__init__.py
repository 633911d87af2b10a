"""A position as text or as a picture."""
