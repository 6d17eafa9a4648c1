# The config of spamd. Every key is optional, and a relative path starts at this file's folder.
# Check it with `spamd doctor`; a running daemon reads it again on SIGHUP.

# The lessons and the tables made from them. Only the daemon's user can read it.
state_dir: /var/lib/spamd

# `spamd learn` teaches through this socket when it cannot read state_dir. Its mode is 0660.
control: /run/spamd-proxy/control.sock


# --- Learning ---

# Each user's Maildir. Moving mail into or out of Junk there teaches spamd.
# It may hold {user}, {domain} and {address}.
#maildir: /var/vmail/{domain}/{user}

# Mail put into ADDRESS/spam or ADDRESS/ham here teaches that user; spam and ham teach the site.
train_dir: /var/lib/spamd/train

# Map files in Postfix's format, so that an alias gets its owner's score.
#aliases: [/etc/postfix/virtual]

# The role of a folder whose name spamd does not know: junk, trash, sent, drafts, inbox or other.
#folders: {Rubbish: junk}


# --- Listeners: each is off unless it is named here. An address is HOST:PORT or unix:/PATH. ---

# An SMTP proxy. `relay` is the next hop; `deliver: maildir` in its place writes into Maildirs.
#smtp: {listen: "127.0.0.1:10025", relay: "127.0.0.1:10026"}

# An LMTP proxy in front of Dovecot, which gives each recipient their own score.
#lmtp: {listen: "127.0.0.1:10024", relay: "unix:/run/dovecot/lmtp"}

# For spamc, and for Exim's spam condition. Port 783 is left to SpamAssassin.
#spamc: {listen: "127.0.0.1:7830"}

# For Postfix's smtpd_milters. With `reject_above: 0.9999`, it refuses spam above that probability.
#milter: {listen: "127.0.0.1:10027"}

# /healthz, and /metrics for Prometheus.
#http: {listen: "127.0.0.1:10080"}

# Peers that are served besides loopback and Unix sockets.
#allow: [192.0.2.0/24]

# Peers that may teach with spamc's TELL.
#trusted: [127.0.0.1]


# --- Verdicts ---

# The probabilities of spam that part ham from unsure, and unsure from spam.
#thresholds: {ham: 0.2, spam: 0.9}

# The probability of spam before a message is read, or auto.
#prior: auto

# Models in place of the tuned set. Changing them rebuilds the tables from the stored lessons.
#models:
#  - {kind: M3, unit: char, zone: text}
#  - {kind: M4, unit: word, zone: header, fit: errors}

# stacked, average, map or ml.
#combine: stacked


# --- Running ---

# Processes that serve mail. Each can keep one core busy.
#workers: 2

# plain or json.
#log_format: plain

# One ledger for several machines. Without it, the ledger is a SQLite file in state_dir.
#database: postgresql://spamd@db.example.org/spamd

#limits: {message_bytes: 67108864, recipients: 1000, connections: 1000}
