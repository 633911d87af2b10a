"""What surrounds any learner: run folders, logs, signals, devices and workers."""
