"""The protocols that mail servers speak to spamd, and the relay to the next hop."""
