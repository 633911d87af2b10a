"""Vändtia's scripted players."""
