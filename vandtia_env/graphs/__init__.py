"""Writing ONNX graphs that play from the environment's own observation."""
