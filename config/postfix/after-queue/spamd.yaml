# Never reject here: Postfix has accepted the mail, and would bounce it to a forged sender.
smtp:
  listen: 127.0.0.1:10025
  relay: 127.0.0.1:10026
