"""Reading the files that other tools saved, without running any of their code."""
