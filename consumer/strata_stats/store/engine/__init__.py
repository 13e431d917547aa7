"""Opening the store, its transactions and locks, what the two backends do differently, and migrations."""
