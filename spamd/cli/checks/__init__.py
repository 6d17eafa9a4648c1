"""The checks of `spamd doctor`. Each yields findings, and changes nothing."""
