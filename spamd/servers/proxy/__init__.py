"""What the SMTP and LMTP proxies share: parsers, the dialogue with a sender, and the way out."""
