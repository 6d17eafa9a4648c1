"""A site that has learned some made-up mail, and a message that tries to break out of a report."""

import base64
from contextlib import closing

from spamd.engine.lesson import Lesson
from spamd.engine.trainer import Trainer
from spamd.labels import SITE, Label, Source
from spamd.settings import load_settings
from tests.support.mail import about, ham, message, spam
from tests.support.programs import write_config

ANA = "ana@example.org"
HOBBY = "regatta mooring spinnaker harbour tiller rigging"


def newsletter(number):
    """What Ana junks."""
    return about(HOBBY, number, "club.example")


def teach(config, label, messages, user=SITE, source=Source.COMMAND):
    with closing(Trainer(load_settings(config))) as trainer:
        trainer.apply(Lesson.of(data, Label(label), user, source) for data in messages)


def taught_site(folder, **keys):
    """Returns its config."""
    config = write_config(folder, **keys)
    for start in (0, 10):
        teach(config, "spam", map(spam, range(start, start + 10)))
        teach(config, "ham", map(ham, range(start, start + 10)))
    teach(config, "spam", map(newsletter, range(3)), ANA)
    teach(config, "ham", map(ham, range(50, 53)), ANA)
    return config


def hostile(url):
    """Scripts, remote loads, terminal escapes and direction overrides, wherever mail shows."""
    attack = (
        f'"><script>document.title="ran"</script><img src="{url}" onerror=document.title="ran"> '
        "\x1b[2J\x1b]0;ran\x07\x9b31m \u202egpj.exe [/bold][link=x] :smile: {{7*7}}"
    )
    encoded = f"=?utf-8?b?{base64.b64encode(attack.encode()).decode()}?="
    body = (
        f"--b\nContent-Type: text/plain; charset=utf-8\n\ncasino {attack} {'w' * 3000}\n"
        f"--b\nContent-Type: text/html; charset=utf-8\n\n</div></main>{attack}"
        f'<link rel=stylesheet href="{url}"><meta http-equiv=refresh content="0;url={url}">\n--b--'
    )
    fields = f"X-Note: {attack}\nContent-Type: multipart/mixed; boundary=b\n"
    return message(encoded, body, sender=f"{encoded} <x@offers.example>", fields=fields)
