"""The only code that speaks SQL. `ledger` and `erasing` write; most of the rest only reads."""
