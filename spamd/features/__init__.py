"""From the zones of a message to the sequences that the models read."""
