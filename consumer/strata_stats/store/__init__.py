"""The store: the only code that speaks SQL, to SQLite or to PostgreSQL.

`engine.database.Database` opens transactions, and the other packages' functions run inside one. `sessions` is
the only way to add or remove a session, because it keeps the `summaries` exact in the same transaction.
"""
