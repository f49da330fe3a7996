"""The suite: programs that reach code which no others do, kept with the ledger and mutated."""
