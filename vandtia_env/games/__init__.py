"""The games of this package: a folder for each, and one for what they share."""
