"""A user's corrections count for that user, and one user does not spoil the site."""

import re
import time
from collections import Counter

import pytest

from spamd.features.origin import origin_of
from spamd.labels import Label
from tests.support import mail
from tests.support.corpora import labelled
from tests.support.lessons import (
    ANA,
    BO,
    again,
    both_labels,
    errors,
    flipped,
    lesson,
    of_label,
    sandbox,
    score,
    share,
    verdicts,
)


def list_of(each):
    origin = origin_of(each.zones.header)
    return origin.name if origin and origin.is_list else None


def sender_of(each):
    origin = origin_of(each.zones.header)
    return origin and origin.name


def near_copy(each):
    """Another Message-ID, a fifteenth of the words gone and two added."""
    words = [word for n, word in enumerate(each.zones.text.split(b" ")) if n % 15 != 7]
    header = each.zones.header.replace(b"message-id:<", b"message-id:<another.")
    return each.zones._replace(header=header, text=b" ".join([*words, b"thanks again"]))


@pytest.mark.parametrize("rank", range(5))
@pytest.mark.parametrize(("site_says", "user_says"), [("ham", "spam"), ("spam", "ham")])
def test_three_corrections_turn_a_list_for_that_user_alone(real_mail, rank, site_says, user_says):
    ham = of_label(real_mail, "ham")
    name = Counter(filter(None, map(list_of, ham))).most_common(5)[rank][0]
    posts = [each for each in ham if list_of(each) == name]
    earlier, later = posts[: len(posts) // 2], posts[len(posts) // 2 :]
    others = [each for each in real_mail if list_of(each) != name]
    box = sandbox([*others[::2], *again(earlier, label=Label(site_says))])
    later = [each for each in later if box.score(each.zones).verdict == site_says]
    others = [e for e in of_label(others[1::2], site_says) if box.score(e.zones)[0] == site_says]

    box.learn(again(later[:1], user=ANA, label=Label(user_says)))
    assert box.score(near_copy(later[0]), ANA).verdict == user_says
    assert share(box, later[3:], user_says, ANA) < 0.2  # it may have been a stray
    for each in later[1:3]:
        box.learn(again([each], user=ANA, label=Label(user_says)))
    assert share(box, later[3:], user_says, ANA) >= 0.9
    assert share(box, others, user_says, ANA) < 0.005
    assert share(box, later[3:], user_says, BO) == 0
    assert share(box, later[3:], site_says, BO) >= (1 if site_says == "ham" else 0.98)


def from_friend(message, address):
    hop = f"Received: from mx ([{address}]) by mx.example.org\r\n" if address else ""
    return hop.encode() + re.sub(rb"From: .*\r", b"From: cy@shop.example\r", message)


@pytest.mark.parametrize(("usual", "forger"), [("192.0.2.1", "203.0.113.9"), (None, None)])
def test_a_rescue_does_not_open_the_door_to_a_forger(usual, forger):
    box = sandbox(both_labels(100))
    for number in range(3):
        offer = mail.about(f"{mail.SALES} tea teapot oolong kettle" + " sencha" * 5, number, "x")
        box.learn([lesson(from_friend(offer, usual), "ham", ANA)])
    assert score(box, from_friend(offer, usual), ANA).verdict == "ham"
    assert score(box, from_friend(mail.spam(500), forger), ANA).verdict == "spam"


def test_a_rescued_sender_is_let_in_from_their_usual_network():
    box = sandbox(both_labels(100))
    for number in range(3):
        box.learn([lesson(from_friend(mail.spam(200 + number), "192.0.2.1"), "ham", ANA)])
    usual, forged = (
        score(box, from_friend(mail.spam(500), a), ANA) for a in ("192.0.7.7", "8.8.8.8")
    )
    assert usual.log_odds < forged.log_odds - 8


def test_a_forwarder_that_all_mail_passes_vouches_for_no_sender():
    def forwarded(message):
        return b"Received: from relay ([198.51.100.1]) by mx.example.org\r\n" + message

    box = sandbox(both_labels(100))
    box.learn(lesson(forwarded(mail.spam(n, sender=f"s{n}@example.net")), "spam") for n in range(5))
    for number in range(3):
        offer = forwarded(from_friend(mail.spam(200 + number), "192.0.2.1"))
        box.learn([lesson(offer, "ham", ANA)])
    usual, forged = (
        score(box, forwarded(from_friend(mail.spam(500), a)), ANA) for a in ("192.0.7.7", "8.8.8.8")
    )
    assert usual.log_odds < forged.log_odds - 8


def test_a_forger_gains_nothing_by_copying_the_hops_of_a_rescued_list():
    def posted(number):
        return from_friend(mail.spam(number, fields="List-Id: <tea.shop.example>\n"), "192.0.2.1")

    box = sandbox(both_labels(100))
    for number in range(3):
        box.learn([lesson(posted(200 + number), "ham", ANA)])
    assert score(box, posted(500), ANA).verdict == "ham"
    assert score(box, from_friend(posted(500), "203.0.113.9"), ANA).verdict == "spam"


def posts_of(real_mail, name):
    """A list's ham, and all the mail that is not the list's."""
    posts = [each for each in of_label(real_mail, "ham") if list_of(each) == name]
    return posts, [each for each in real_mail if list_of(each) != name]


@pytest.mark.parametrize("order", [("ham", "spam"), ("spam", "ham")])
def test_a_user_who_teaches_whole_folders_fares_no_worse_than_the_site(shuffled_mail, order):
    box, rest = sandbox(shuffled_mail[:10]), shuffled_mail[3000:]
    for label in order:
        box.learn(again(of_label(shuffled_mail[10:3000], label), user=ANA))
    assert errors(box, rest, ANA) <= 1.2 * errors(box, rest)


def test_junking_stays_taken_back_after_many_other_lessons(real_mail):
    posts, others = posts_of(real_mail, b"list-id:ilug.linux.ie")
    box = sandbox([*others[:2000], *posts[:100]])
    box.learn(again(posts[100:103], user=ANA, label=Label.SPAM))
    assert share(box, posts[110:], "spam", ANA) >= 0.9
    box.learn(again(posts[102:103], user=ANA))
    box.learn(again(of_label(others[:2000], "ham")[:300], user=ANA))
    assert share(box, posts[110:], "ham", ANA) >= 0.9


def test_the_only_user_of_a_site_can_turn_against_a_list(real_mail):
    posts, others = posts_of(real_mail, b"list-id:razor-users.example.sourceforge.net")
    box = sandbox()
    for label in ("spam", "ham"):
        box.learn(again(of_label([*others[:1500], *posts[:100]], label), user=ANA))
    for hours, each in enumerate(posts[100:103], 1):
        box.learn([each._replace(user=ANA, label=Label.SPAM, time=time.time() + 3600 * hours)])
    assert share(box, posts[103:], "spam", ANA) >= 0.9


def test_many_rescues_do_not_let_other_spam_in(corpus):
    lessons = [
        lesson(path.read_bytes(), label) for label, path in labelled(corpus("modern"))[:2000]
    ]
    box, spam = sandbox(lessons[:1000]), of_label(lessons[1000:], "spam")
    box.learn(flipped(spam[:20], ANA))
    assert share(box, spam[:20], "ham", ANA) == 1
    rescued = {sender_of(each) for each in spam[:20]}
    assert share(box, [e for e in spam if sender_of(e) not in rescued], "ham", ANA) < 0.02


def test_a_new_user_starts_with_the_sites_score():
    box = sandbox(both_labels(20))
    box.learn([lesson(mail.ham(99), "spam", ANA)])
    assert score(box, mail.ham(99), BO) == score(box, mail.ham(99))
    assert [score(box, mail.ham(99), user).verdict for user in (ANA, BO)] == ["spam", "ham"]


@pytest.mark.parametrize("honest_first", [0, 300])
def test_u4_one_careless_user_does_not_spoil_the_site(shuffled_mail, honest_first):
    box, rest = sandbox(shuffled_mail[:2000]), shuffled_mail[2800:]
    box.learn(again(shuffled_mail[2000 : 2000 + honest_first], user=ANA))
    before = errors(box, rest, BO)
    careless = flipped(shuffled_mail[2300:2800], ANA)
    for each in careless[:20]:
        box.learn([each])
    box.learn(careless[20:])
    assert errors(box, rest, BO) < 1.2 * before


def test_a_site_with_one_user_learns_at_full_speed(shuffled_mail):
    site, alone, rest = sandbox(), sandbox(), shuffled_mail[1000:]
    for start in range(0, 1000, 50):
        site.learn(shuffled_mail[start : start + 50])
        alone.learn(again(shuffled_mail[start : start + 50], user=ANA))
    assert verdicts(alone, rest) == verdicts(site, rest)
    assert errors(alone, rest, ANA) <= 1.1 * errors(site, rest)


def test_the_site_follows_what_many_users_agree_on():
    box = sandbox(both_labels(100))
    assert score(box, mail.ham(999, sender="cy@example.net")).verdict == "ham"
    for number in range(30):
        wave = mail.message("notes", "minutes of the budget meeting attached", number=number)
        box.learn([lesson(wave, "spam", f"user{number}@example.org")])
    assert score(box, wave).verdict == "spam"
