"""What every room needs: files, checks of users' data, users' code and the extras."""

__version__ = "0.1.0"
