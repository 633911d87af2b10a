"""What runs any game: the contract, the registry, the kernels, the referee, events and the JIT."""
