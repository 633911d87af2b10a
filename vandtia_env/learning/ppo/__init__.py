"""Self-play PPO: the rollout, the advantages, the loss and the update."""
