"""The player's save, which is one SQLite file. This is the only SQL in the game.

- `saves`: `Saves` opens the file, and holds its `Settings`, `Identities` and `Sessions`, and the outbox.
- `record`: what is read from the finished sessions.
- `transfer`: `export_save` and `import_save`.
- `formats`, `save_file` and `salvage`: the tables, opening the file safely, and repairing it.
"""
