"""Reading the store for reports and exports. Nothing here writes."""
