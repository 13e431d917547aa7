"""What a message's class says to other programs: its JSON Schema, its PHP class, and checks against them."""
