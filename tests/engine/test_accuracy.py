"""Accuracy on real mail, with the default settings."""

import email
import json
import random
import re
import subprocess
from collections import Counter
from statistics import mean

import numpy as np
import pytest

from spamd.reports.metrics import ranking_error_percent
from tests.support import mail
from tests.support.corpora import labelled
from tests.support.lessons import lesson, of_label, sandbox, score, share
from tests.support.programs import require, spamd


@pytest.fixture(scope="module")
def evaluate(corpus):
    return lambda *options: json.loads(
        spamd("eval", "--json", corpus("spamassassin"), *options).stdout
    )


@pytest.fixture(scope="module")
def in_order(evaluate):
    return evaluate()


def test_half_the_ranking_errors_of_the_best_peer(in_order):
    assert in_order["all"]["one_minus_roca_percent"] <= 0.075
    assert in_order["after_1000"]["one_minus_roca_percent"] <= 0.035
    assert in_order["all"]["errors"] <= 55


def test_the_probability_means_what_it_says(in_order):
    warm = in_order["after_1000"]
    assert warm["log_loss"] <= 0.025
    assert warm["calibration_error"] <= 0.01
    assert warm["ham_called_spam"] <= 0.002 * warm["ham"]


def test_labelling_only_the_mistakes_is_nearly_as_good(evaluate, in_order):
    assert evaluate("--feedback", "errors")["all"]["errors"] <= 1.5 * in_order["all"]["errors"]


def test_after_ten_lessons_of_each_it_ranks_better_than_bogofilter(corpus, real_mail, tmp_path):
    paths = dict(
        zip(real_mail, (path for _, path in labelled(corpus("spamassassin"))), strict=True)
    )

    def bogofilter(seed, flag, lessons):
        (tmp_path / str(seed)).mkdir(exist_ok=True)
        command = [require("bogofilter"), "-C", "-b", "-d", tmp_path / str(seed), flag]
        names = "".join(f"{paths[each]}\n" for each in lessons)
        lines = subprocess.run(command, input=names, text=True, capture_output=True).stdout
        return [float(line.split()[-1]) for line in lines.splitlines()]

    ours, theirs = [], []
    for seed in range(1, 6):
        order = random.Random(seed).sample(real_mail, len(real_mail))
        spam, ham = of_label(order, "spam")[:10], of_label(order, "ham")[:10]
        rest = [each for each in order[:1020] if each not in spam + ham][:1000]
        truth, box = np.array([each.label == "spam" for each in rest]), sandbox(spam + ham)
        ours.append(ranking_error_percent(truth, np.array([box.score(e.zones)[2] for e in rest])))
        bogofilter(seed, "-s", spam)
        bogofilter(seed, "-n", ham)
        theirs.append(ranking_error_percent(truth, np.array(bogofilter(seed, "-TT", rest))))
    print(f"(1-ROCA)%: spamd {mean(ours):.2f}, bogofilter {mean(theirs):.2f}")
    assert mean(ours) < mean(theirs)


@pytest.mark.parametrize("order", ["real_mail", "shuffled_mail"])
@pytest.mark.parametrize(("spam", "ham"), [(1000, 10), (10, 1000), (50, 0)])
def test_s1_lopsided_training_does_not_make_ham_spam(request, order, spam, ham):
    lessons = request.getfixturevalue(order)
    box = sandbox(of_label(lessons, "spam")[:spam])
    box.learn(of_label(lessons, "ham")[:ham])
    assert share(box, of_label(lessons, "ham")[1000:], "spam") <= 0.002


def test_one_spam_lesson_does_not_make_all_mail_look_certain(shuffled_mail):
    box = sandbox(of_label(shuffled_mail, "spam")[:1])
    assert max(box.score(each.zones).probability for each in of_label(shuffled_mail, "ham")) < 0.8


def picture(number):
    return mail.message(
        "",
        f'<a href="https://c{number}.deals.example/go/{number * 7919}">'
        f'<img src="https://img.deals.example/banner{number}.png"></a>',
        sender=f"{'kmprst'[number]}@host{number}.example",
        fields="Content-Type: text/html\n",
    )


def invoice(number):
    name = f"invoice_{number * 7919}.pdf"
    return mail.message(
        "",
        f"JVBERi0xLjQKJcfsj6IK{'QUJD' * (number + 5)}",
        sender=f"{'kmprst'[number]}@host{number}.example",
        fields=f'Content-Type: application/pdf; name="{name}"\nContent-Transfer-Encoding: base64\n',
    )


@pytest.mark.parametrize("wordless", [picture, invoice])
def test_s3_mail_without_words_is_learned(shuffled_mail, wordless):
    box = sandbox(shuffled_mail[:1000])
    before = score(box, wordless(5))
    box.learn(lesson(wordless(number), "spam") for number in range(5))
    after = score(box, wordless(5))
    assert after.log_odds > before.log_odds + 1
    assert after.verdict == "spam"


def in_words(pattern, replacement):
    """Respells what a reader sees, and leaves tags and entities whole."""

    def disguise(source, _):
        pieces = re.split(r"(<[^>]*>|&\w+;)", source)
        pieces[::2] = [re.sub(pattern, replacement, text) for text in pieces[::2]]
        return "".join(pieces)

    return disguise


DISGUISES = {
    "look-alikes": in_words("[aeopc]", lambda found: "аеорс"["aeopc".index(found[0])]),
    "zero-width": in_words(r"(?<=\w\w)(?=\w)", "\u200b"),
    "comments": in_words(r"(?<=\w\w\w)(?=\w\w)", "<!-- x -->"),
    "ordinary words": lambda source, words: f"{source}\n{' '.join(words)}",
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_s4_disguised_spam_does_not_escape(corpus, real_mail, disguise):
    box, draw = sandbox(real_mail[:3000]), random.Random(4)
    ham_words = b" ".join(each.zones.text for each in of_label(real_mail[:3000], "ham")).split()
    ham_words = [word.decode() for word in ham_words if word.isalpha()]
    known = [path for label, path in labelled(corpus("spamassassin"))[:3000] if label == "spam"]
    verdicts = []
    for path in draw.sample(known, 400):
        spam = email.message_from_bytes(path.read_bytes())
        if spam.get_content_maintype() == "text":
            source = spam.get_payload(decode=True).decode("latin-1")
            kind = "html" if disguise == "comments" else spam.get_content_subtype()
            header = re.split(rb"\r?\n\r?\n", path.read_bytes())[0]
            header = re.sub(rb"(?im)^content-t.*(\n[ \t].*)*\n?", b"", header).rstrip()
            body = DISGUISES[disguise](source, draw.sample(ham_words, 200))
            message = header + f"\nContent-Type: text/{kind}; charset=utf-8\n\n{body}".encode()
            verdicts.append(score(box, message).verdict)
    print(Counter(verdicts))
    assert verdicts.count("spam") > 0.9 * len(verdicts)
