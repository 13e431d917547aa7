"""Adding, pruning and removing sessions. Each write keeps the summaries exact in the same transaction."""
