milter:
  listen: 127.0.0.1:10027
  # reject_above: 0.9999
