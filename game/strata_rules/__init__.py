"""The rules of Strata Relay: pure functions over integers, on the standard library alone."""
