"""What is derived from the sessions: the blocks that figures read, and the dailies' leaderboards."""
