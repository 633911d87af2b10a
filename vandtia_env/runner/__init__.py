"""One game or many, with seats and opponents. Environments, matches and learners run on it."""
