"""Sites: the places in a program where something happens, each with the facts about it."""
