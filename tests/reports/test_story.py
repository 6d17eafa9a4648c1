import smtplib
from email import message_from_bytes

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.engine.scorer import open_scorer
from spamd.labels import SITE
from spamd.message.inert import inert
from spamd.message.zones import read_zones
from spamd.reports.story import Story
from spamd.reports.story_page import shaded
from spamd.reports.wording import chance
from spamd.settings import load_settings
from tests.support.daemon import Daemon
from tests.support.mail import SALES, WORK, message
from tests.support.next_hop import NextHop
from tests.support.programs import free_port
from tests.support.taught import ANA, HOBBY, taught_site

known_words = st.sampled_from(f"{SALES} {WORK} {HOBBY} <b> </b> http://offers.example/x".split())
other_words = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8)
lines = st.lists(known_words | other_words, max_size=12).map(" ".join)
mail = st.builds(
    lambda subject, body, kind: message(
        subject, "\n".join(body), fields=f"Content-Type: text/{kind}; charset=utf-8\n"
    ),
    lines,
    st.lists(lines, max_size=5),
    st.sampled_from(["plain", "html"]),
)
CHARACTER_MODELS = [{"kind": "M3", "unit": "char", "zone": "text"}, {"kind": "M2", "unit": "word"}]


class Site:
    def __init__(self, config, port, hop):
        self.settings, self.port, self.hop = load_settings(config), port, hop
        self.scorer = open_scorer(self.settings)

    def story(self, data, user, count=8):
        return Story(self.scorer.explain(read_zones(data), user), data, user, self.settings, count)

    def relayed(self, data, recipients):
        with smtplib.SMTP("127.0.0.1", self.port, "client.example") as client:
            client.sendmail("bo@example.net", recipients, data)
        return message_from_bytes(self.hop.messages[-1].data)


@pytest.fixture(
    scope="module",
    params=[{}, {"models": CHARACTER_MODELS, "combine": "average", "prior": 0.3}],
    ids=["default", "averaged"],
)
def site(request, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    taught_site(folder, **request.param)
    with NextHop() as hop:
        smtp = {"listen": f"127.0.0.1:{port}", "relay": hop.address}
        with Daemon(folder, smtp=smtp, workers=1, **request.param) as daemon:
            yield Site(daemon.config, port, hop)


@settings(max_examples=50)
@given(mail, st.sampled_from([ANA, SITE]), st.integers(0, 30))
def test_prior_tokens_and_rest_add_up_to_the_score_that_the_daemon_gives(site, data, user, count):
    story = site.story(data, user, count)
    told = story.as_json("-")
    total = pytest.approx(told["log_odds"], abs=1e-6)
    tokens = sum(token["log_odds"] for token in told["tokens"])
    assert told["prior_log_odds"] + tokens + told["rest_log_odds"] == total
    assert told["prior_log_odds"] + sum(share.log_odds for share in story.shares) == total
    assert sum(step.log_odds for step in story.steps) == total

    relayed = site.relayed(data, [user] if user else [ANA, "cy@example.org"])
    assert float(relayed["X-Spam-Probability"]) == pytest.approx(told["probability"], abs=1e-4)
    assert relayed["X-Spam-Verdict"] == told["verdict"]


@settings(max_examples=50)
@given(mail)
def test_shading_keeps_every_character_of_every_zone(site, data):
    explanation = site.story(data, ANA).explanation
    for name, zone in explanation.zones._asdict().items():
        tokens = [token for token in explanation.tokens if token.zone == name]
        text = "".join(piece.text for piece in shaded(zone, tokens, reach=1))
        assert text.split("\n") == [inert(line) for line in zone.decode().split("\n")]


@pytest.mark.parametrize(
    ("probability", "text"),
    [(0, "<0.1%"), (0.0123, "1.2%"), (0.5, "50%"), (0.9973, "99.7%"), (0.99996, ">99.9%")],
)
def test_a_chance_never_claims_certainty(probability, text):
    assert chance(probability) == text
