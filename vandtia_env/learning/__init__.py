"""Training. The learners need the `train` extra."""
