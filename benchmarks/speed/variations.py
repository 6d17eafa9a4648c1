"""Makes more distinct mail out of a corpus than it holds."""

import random
import re
import time
from itertools import count, cycle
from string import ascii_lowercase

from benchmarks.speed.corpus import on_the_wire
from spamd.engine.lesson import Lesson
from spamd.labels import SITE, Source
from spamd.message.zones import Zones, read_zones

SHUFFLED_LETTERS = 3

_serials = count()


def fresh_messages(corpus, wanted, only=None):
    """Pairs of message and label, each with a Message-ID that no other has had."""
    sources = [(path, label) for path, label in corpus.lessons if only in (None, label)]
    for _ in range(wanted):
        serial = next(_serials)
        path, label = random.Random(serial).choice(sources)
        message = re.sub(rb"(?im)^message-id:", b"X-Old-ID:", on_the_wire(path), count=1)
        yield b"Message-ID: <%d@bench.example>\r\n%b" % (serial, message), label


def varied_lessons(corpus):
    """Endless lessons for the site. Letters change places in each, so that its words are new."""
    draw = random.Random(0)
    sources = [(read_zones(on_the_wire(path)), label) for path, label in corpus.lessons]
    for (header, text, markup), label in cycle(sources):
        letters = bytes(draw.sample(ascii_lowercase.encode(), SHUFFLED_LETTERS))
        swap = bytes.maketrans(letters, letters[1:] + letters[:1])
        zones = Zones(header, text.translate(swap), markup.translate(swap))
        digest = draw.randbytes(16)
        yield Lesson(SITE, digest, digest, label, Source.COMMAND, time.time(), zones)
