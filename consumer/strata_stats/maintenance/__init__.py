"""What an operator does to a store: export, import, carry over, retry, erase, prune and upgrade.

Each of these is safe while consumers run, and safe to interrupt and run again.
"""
