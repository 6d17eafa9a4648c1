"""One milter conversation, with no I/O: bytes go in, and replies and whole messages come out."""

import re
import struct
from ipaddress import ip_address

from spamd.errors import ProtocolError
from spamd.labels import Score
from spamd.message.stamp import own_fields
from spamd.servers.milter import packets
from spamd.servers.milter.draft import Draft, Mail
from spamd.servers.milter.packets import packet, take_packet
from spamd.settings import Limits

VERSION = 6
_OPTIONS = struct.Struct("!III")  # version, actions, steps
_ACTIONS = packets.ADDHDRS | packets.CHGHDRS
# DATA keeps its reply. Postfix sends the envelope and the message from two processes, and with
# no reply in between, the second would wait for our delayed TCP acknowledgement.
_STEPS = sum(packets.NO_REPLY.values()) | packets.NOUNKNOWN | packets.HDR_LEADSPC
_CONTINUE = packet(packets.CONTINUE)

# A host name (or, for want of one, an [address]), the address family, a port, and the address.
_CLIENT = re.compile(rb"([^\0[]*)(?:\[[^\0]*)?\0[46]..((?:IPv6:)?[0-9A-Fa-f:.]{2,45})\0", re.DOTALL)
_NOT_IN_A_NAME = re.compile(rb"[^\w.-]")


class Conversation:
    """Call `receive`, then `next_mail`. Answer each mail with `stamp` or `reject`."""

    def __init__(self, limits: Limits, hostname: str) -> None:
        self.is_over = False
        self.awaits_content = False  # the mail server is reading the message from its client
        self._limits = limits
        self._hostname = hostname.encode()
        self._input = bytearray()
        self._output: list[bytes] = []
        self._steps: int | None = None
        self._separator = b": "
        self._client: tuple[bytes, bytes] | None = None
        self._helo = b"unknown"
        self._draft: Draft | None = None

    @property
    def has_mail_in_flight(self) -> bool:
        return self._draft is not None

    @property
    def size(self) -> int:
        """How much unfinished mail is in memory."""
        return len(self._input) + (self._draft.size if self._draft else 0)

    def receive(self, data: bytes) -> None:
        self._input += data

    def take_output(self) -> bytes:
        output = b"".join(self._output)
        self._output.clear()
        return output

    def next_mail(self) -> Mail | None:
        """Work through the input, up to the end of a message. Raises `ProtocolError`."""
        while not self.is_over and (taken := take_packet(self._input)):
            letter, payload = taken
            if letter == packets.MACRO:
                continue
            if letter == packets.OPTNEG:
                self._negotiate(payload)
            elif self._steps is None:
                raise ProtocolError("it did not negotiate; is the peer a mail server?")
            elif letter == packets.BODYEOB:
                return self._end_message(payload)
            elif self._step(letter, payload) and not self._steps & packets.NO_REPLY.get(letter, 0):
                self._output.append(_CONTINUE)
        return None

    def stamp(self, mail: Mail, score: Score | None) -> None:
        # Last first, since Postfix renumbers the fields that follow one it has removed.
        for name, index in reversed(mail.forged):
            self._edit(packets.CHGHEADER, index, name, b"")
        space = b" " if self._separator == b":" else b""
        for field, value in reversed(own_fields(score)):
            self._edit(packets.INSHEADER, 0, field.encode(), space + value.encode())
        self._output.append(_CONTINUE)

    def reject(self, reply: str) -> None:
        self._output.append(packet(packets.REPLYCODE, reply.encode() + b"\0"))

    def _edit(self, letter: int, index: int, name: bytes, value: bytes) -> None:
        self._output.append(packet(letter, b"%b%b\0%b\0" % (index.to_bytes(4), name, value)))

    def _negotiate(self, payload: bytearray) -> None:
        if len(payload) < _OPTIONS.size:
            raise ProtocolError("its options are cut short")
        version, actions, steps = _OPTIONS.unpack_from(payload)
        if version < 2 or actions & _ACTIONS != _ACTIONS:
            raise ProtocolError("it does not let a milter add and remove header fields")
        self._steps = steps & _STEPS
        self._separator = b":" if steps & packets.HDR_LEADSPC else b": "
        options = _OPTIONS.pack(min(version, VERSION), _ACTIONS, self._steps)
        self._output.append(packet(packets.OPTNEG, options))

    def _step(self, letter: int, payload: bytearray) -> bool:
        """Take in one event, and return whether its kind has a reply."""
        self.awaits_content = letter == packets.DATA
        match letter:
            case packets.HEADER:
                name, _, value = payload.partition(b"\0")
                self._open().add_field(bytes(name), self._separator, value.removesuffix(b"\0"))
            case packets.BODY:
                self._open().add_body(payload)
            case packets.RCPT:
                self._open().add_recipient(payload.partition(b"\0")[0])
            case packets.MAIL:
                self._draft = Draft(self._limits, self._received())
            case packets.CONNECT:
                self._connect(payload)
            case packets.HELO:
                self._helo = _host_name(payload.partition(b"\0")[0])
            case packets.DATA | packets.EOH | packets.UNKNOWN:
                pass
            case packets.ABORT | packets.QUIT_NC | packets.QUIT:
                self._draft = None
                self.is_over = letter == packets.QUIT
                return False
            case _:
                raise ProtocolError(f"it sent the unknown command {letter:#04x}")
        return True

    def _connect(self, payload: bytearray) -> None:
        match = _CLIENT.match(payload)
        is_remote = match and _is_global(match[2].decode())
        self._client = (_host_name(match[1]), bytes(match[2])) if match and is_remote else None
        self._helo = b"unknown"

    def _received(self) -> bytes:
        """A stand-in for the mail server's own Received field, which a milter is not shown.

        Lessons come from stored mail, which has it, and it tells which network sent the mail.
        """
        if self._client is None:
            return b""
        names = (self._helo, *self._client, self._hostname)
        return b"Received: from %b (%b [%b]) by %b\r\n" % names

    def _open(self) -> Draft:
        self._draft = self._draft or Draft(self._limits, self._received())
        return self._draft

    def _end_message(self, last_chunk: bytearray) -> Mail:
        draft = self._open()
        draft.add_body(last_chunk)
        self._draft = None
        self.awaits_content = False
        return draft.close()


def _is_global(address: str) -> bool:
    try:
        return ip_address(address.removeprefix("IPv6:").removeprefix("::ffff:")).is_global
    except ValueError:
        return False


def _host_name(claimed: bytes | bytearray) -> bytes:
    """Only what a name can hold, so that a client cannot slip in a field or an [address]."""
    return _NOT_IN_A_NAME.sub(b"", claimed[:255]) or b"unknown"
