spamc:
  listen: 127.0.0.1:7830
  # reject_above: 0.9999
