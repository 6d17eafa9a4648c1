"""The ledger of lessons, and the tables that are published from it."""
