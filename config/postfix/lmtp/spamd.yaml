lmtp:
  listen: 127.0.0.1:10024
  relay: unix:/run/dovecot/lmtp
