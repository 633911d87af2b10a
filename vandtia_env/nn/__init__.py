"""Networks without torch: layers, compiled products and inference."""
