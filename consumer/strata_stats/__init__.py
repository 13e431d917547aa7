"""The consumer: it stores each session once, checks it by replay, and serves the statistics."""
