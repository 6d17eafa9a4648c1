"""A next hop that drops mail, large or small, in about the same time. Its argument is the port.

Postfix's smtp-sink reads byte by byte, and holds up every connection for 5 ms for each megabyte.
"""

import asyncio
import sys

import uvloop

END = b"\r\n.\r\n"
OFFER = b"250-sink\r\n250-PIPELINING\r\n250 8BITMIME\r\n"
REPLIES = {b"EHLO": OFFER, b"LHLO": OFFER, b"DATA": b"354 Go on\r\n", b"QUIT": b"221 Bye\r\n"}
OK = b"250 2.0.0 OK\r\n"


class Sink(asyncio.Protocol):
    """It is for one recipient at a time, and a client that waits for the reply to each message."""

    def connection_made(self, transport):
        self._transport = transport
        self._rest = b""
        self._in_message = False
        transport.write(b"220 sink\r\n")

    def data_received(self, data):
        if self._in_message:
            self._rest = (self._rest + data[-len(END) :])[-len(END) :]
            if self._rest == END:
                self._in_message, self._rest = False, b""
                self._transport.write(OK)
        else:
            *lines, self._rest = (self._rest + data).split(b"\r\n")
            self._in_message = b"DATA" in lines
            self._transport.write(b"".join(REPLIES.get(line[:4], OK) for line in lines))


async def serve(port):
    server = await asyncio.get_running_loop().create_server(Sink, "127.0.0.1", port)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
