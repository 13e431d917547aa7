"""Speed, memory, difficulty and the soak. `make bench` prints each figure beside its target."""
