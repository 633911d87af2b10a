"""Vändåtta's scripted players."""
