"""The soak's mailboxes: an LMTP server in a process of its own, so that it can be killed."""

import asyncio
import hashlib
import json
import sys

from aiosmtpd.lmtp import LMTP

from tests.integration.delivered import taken_apart


class Recorder:
    def __init__(self, journal):
        self.journal = journal

    async def handle_DATA(self, server, session, envelope):
        copy = taken_apart(envelope.content)
        digest = hashlib.sha256(copy.original).hexdigest()
        # One short write, before the reply: a kill leaves the line whole or absent.
        entry = [envelope.mail_from, envelope.rcpt_tos, copy.verdicts, digest]
        self.journal.write(json.dumps(entry).encode() + b"\n")
        return "\r\n".join("250 2.0.0 Saved" for _ in envelope.rcpt_tos)


async def serve(port, path):
    with open(path, "ab", buffering=0) as journal:
        server = await asyncio.get_running_loop().create_server(
            lambda: LMTP(Recorder(journal), hostname="sink.example.org"), "127.0.0.1", port
        )
        await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), sys.argv[2]))
