"""From the bytes of a message to its zones and digest, and edits of its header."""
