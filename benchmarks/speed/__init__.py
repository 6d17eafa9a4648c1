"""Measures spamd's speed and memory, beside bogofilter and rspamd on the same mail.

    python -m benchmarks.speed CORPUS... [--runs 5] [--only ROW]...

CORPUS is a folder whose `index` has a `spam PATH` or `ham PATH` line for each message. Every
filter first learns its first 3,000 messages. The contenders take turns within each run, and a
ratio is taken within a run, so that a change in the machine's load falls on both sides.
A filter's CPU time is that of all its processes, and not the client's or the next hop's.

It needs Linux, the `test` extra, bogofilter, rspamd, redis-server and Postfix's smtp-sink.
A row whose program is missing is left out. Servers listen on loopback only.
"""
