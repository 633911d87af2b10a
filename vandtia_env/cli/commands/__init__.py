"""Each module here is the command of its name, and has a function `command`."""
