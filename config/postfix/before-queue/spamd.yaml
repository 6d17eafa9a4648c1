smtp:
  listen: 127.0.0.1:10025
  relay: 127.0.0.1:10026
  # reject_above: 0.9999
