"""The networks that are trained, in torch: ours, and a user's own."""
