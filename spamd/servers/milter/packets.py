"""Milter framing: a 32-bit length, a letter and a payload. The names follow libmilter's mfdef.h."""

from spamd.errors import ProtocolError

# A header field travels in one packet. Postfix cuts fields at 100 KB, but may be told not to.
MAX_PACKET_BYTES = 16 * 2**20

# What the mail server sends (SMFIC_*).
ABORT, BODY, CONNECT, MACRO, BODYEOB, HELO, QUIT_NC, HEADER = b"ABCDEHKL"
MAIL, EOH, OPTNEG, QUIT, RCPT, DATA, UNKNOWN = b"MNOQRTU"

# What we send (SMFIR_*).
CONTINUE, INSHEADER, CHGHEADER, REPLYCODE = b"cimy"

# What we ask leave to do (SMFIF_*).
ADDHDRS, CHGHDRS = 0x01, 0x10

# How we ask to be spoken to (SMFIP_*).
NOUNKNOWN, HDR_LEADSPC = 0x100, 0x100000
NO_REPLY = {
    HEADER: 0x80,
    CONNECT: 0x1000,
    HELO: 0x2000,
    MAIL: 0x4000,
    RCPT: 0x8000,
    EOH: 0x40000,
    BODY: 0x80000,
}


def packet(letter: int, payload: bytes = b"") -> bytes:
    return b"%b%c%b" % ((len(payload) + 1).to_bytes(4), letter, payload)


def take_packet(buffer: bytearray) -> tuple[int, bytearray] | None:
    """Remove the first packet and return its letter and payload, or None until it is whole."""
    if len(buffer) < 4:
        return None
    length = int.from_bytes(buffer[:4])
    if not 0 < length <= MAX_PACKET_BYTES:
        raise ProtocolError(f"a packet claims {length} bytes; is the peer a mail server?")
    end = 4 + length
    if len(buffer) < end:
        return None
    taken = buffer[4], buffer[5:end]
    del buffer[:end]
    return taken
