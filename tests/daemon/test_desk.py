import asyncio
import gc
import signal
import threading
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from spamd.daemon import board, scoring
from spamd.daemon.board import Cause
from spamd.daemon.deliveries import WaitingDeliveries
from spamd.daemon.desk import Desk
from spamd.daemon.shared import Shared
from spamd.engine.lesson import Lesson
from spamd.engine.scorer import Scorer
from spamd.engine.trainer import Trainer
from spamd.engine.users import Directory
from spamd.errors import StoreError
from spamd.labels import SITE, Label, Source
from spamd.message.digest import brief_digest
from spamd.message.pauses import OutOfTimeError, pause
from spamd.message.zones import read_zones
from spamd.settings import settings_from
from tests.daemon.node import ANA
from tests.support.mail import ham

CY = "cy@example.org"
SLOW = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\npart\n" * 20_000
LARGE = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n" + b"AAAA\n" * 2**18
CROWD = [f"r{number}@example.org" for number in range(10)]

# The desk needs SIGALRM, which pytest-timeout would otherwise use.
pytestmark = pytest.mark.timeout(method="thread")


@pytest.fixture
def shared():
    return Shared("plain")


@pytest.fixture
def make_desk(tmp_path, shared):
    def make(**limits):
        settings = settings_from({"state_dir": str(tmp_path), "limits": limits})
        return Desk(settings, Directory(settings), shared)

    handler = signal.getsignal(signal.SIGALRM)
    yield make
    signal.signal(signal.SIGALRM, handler)


def raise_error(*_):
    raise ValueError("private words")


def find_damage(*_):
    raise StoreError("the table is damaged")


def dawdle(*_):
    time.sleep(1)


@pytest.mark.parametrize(
    ("mail", "step"),
    [
        (ham(1), "read_zones"),
        (LARGE * 4, "read_zones"),
        (ham(1), "Scorer.assess"),
        (ham(1), "Scorer.score_for"),
    ],
    ids=["reading", "reading in a thread", "the site's score", "the user's score"],
)
@pytest.mark.parametrize(
    ("fault", "cause", "reason"),
    [
        (raise_error, Cause.ERROR, "ValueError at test_desk.py"),
        (find_damage, Cause.TABLES, "the table is damaged"),
        (dawdle, Cause.TIMEOUT, "limits.score_seconds"),
    ],
)
def test_t8_a_failed_score_is_none_and_the_log_and_metrics_say_why(
    make_desk, shared, monkeypatch, mail, step, fault, cause, reason
):
    desk = make_desk(score_seconds=0.2 if fault is dawdle else 60)
    monkeypatch.setattr(f"spamd.daemon.scoring.{step}", fault)
    assert asyncio.run(desk.score(mail, [ANA], "smtp")) is None
    line = shared.log.pipe.take().decode()
    assert f"verdict=unscored cause={cause}" in line
    assert reason in line
    assert "private" not in line
    assert shared.board.total(board.UNSCORED[cause]) == 1
    assert not shared.deliveries.take()


@pytest.mark.parametrize(
    ("mail", "recipients"),
    [(SLOW, [ANA]), (LARGE * 4, [ANA]), (ham(1), CROWD)],
    ids=["slow to read", "huge", "for many"],
)
def test_other_mail_overtakes_a_long_job(make_desk, shared, mail, recipients):
    desk, finished = make_desk(), []

    async def score(*given):
        assert all(await desk.score_each(*given, "lmtp"))
        finished.append(given[0])

    async def scenario():
        await asyncio.gather(score(mail, recipients), score(ham(2), [ANA]))

    asyncio.run(scenario())
    assert finished == [ham(2), mail]
    assert WaitingDeliveries(shared.deliveries).find(recipients[0], brief_digest(mail))


def test_the_loop_runs_on_while_a_thread_reads(make_desk, monkeypatch):
    desk, begun, released = make_desk(), threading.Event(), threading.Event()

    def read_when_released(message):
        if len(message) > scoring.LARGE_BYTES:
            begun.set()
            assert released.wait(30)
        return read_zones(message)

    async def scenario():
        held = asyncio.create_task(desk.score(LARGE * 4, [ANA], "smtp"))
        await asyncio.to_thread(begun.wait, 30)
        assert await desk.score(ham(1), [ANA], "smtp")
        assert not held.done()
        released.set()
        assert await held

    monkeypatch.setattr(scoring, "read_zones", read_when_released)
    asyncio.run(scenario())


def test_a_thread_gives_up_a_reading_that_is_overdue(make_desk, monkeypatch):
    stopped = threading.Event()

    def read_on_and_on(_):
        end = time.monotonic() + 30
        with pytest.raises(OutOfTimeError):
            all(pause() or time.monotonic() < end for _ in count())
        stopped.set()

    monkeypatch.setattr(scoring, "read_zones", read_on_and_on)
    assert asyncio.run(make_desk(score_seconds=0.1).score(LARGE * 4, [ANA], "smtp")) is None
    assert stopped.wait(30)


def test_the_site_scores_a_message_once_for_all_its_users(make_desk, monkeypatch):
    assess, calls = Scorer.assess, []
    monkeypatch.setattr(Scorer, "assess", lambda *given: calls.append(0) or assess(*given))
    assert all(asyncio.run(make_desk().score_each(ham(1), CROWD, "lmtp")))
    assert len(calls) == 1


def test_users_who_were_scored_in_time_keep_their_scores(make_desk, shared, monkeypatch):
    score = Scorer.score_for
    monkeypatch.setattr(
        Scorer, "score_for", lambda *given: time.sleep(30) if CY in given else score(*given)
    )
    desk = make_desk(score_seconds=1)
    first, *others = asyncio.run(desk.score_each(ham(1), [ANA, CY, *CROWD], "lmtp"))
    assert first
    assert not any(others)
    assert shared.board.total(board.UNSCORED[Cause.TIMEOUT]) == len(others)
    assert WaitingDeliveries(shared.deliveries).find(ANA, brief_digest(ham(1)))
    assert asyncio.run(desk.score(ham(2), [ANA], "smtp"))


def test_a_long_job_leaves_no_replaced_table_mapped(tmp_path, make_desk):
    desk, settings = make_desk(), settings_from({"state_dir": str(tmp_path)})
    for number, mail in enumerate([SLOW, ham(9)]):
        with closing(Trainer(settings)) as trainer:
            trainer.apply([Lesson.of(ham(number), Label.HAM, SITE, Source.COMMAND)])
        del trainer
        assert asyncio.run(desk.score(mail, [ANA], "smtp"))
    gc.collect()
    maps = Path("/proc/self/maps").read_text()
    assert f"{tmp_path}/tables/site\n" in maps
    assert f"{tmp_path}/tables/site (deleted)" not in maps


def test_a_message_that_is_read_twice_gets_the_same_score(tmp_path, make_desk):
    settings = settings_from({"state_dir": str(tmp_path)})
    with closing(Trainer(settings)) as trainer:
        taught = {SLOW: Label.SPAM, ham(1): Label.HAM}.items()
        trainer.apply([Lesson.of(mail, label, SITE, Source.COMMAND) for mail, label in taught])
    score = asyncio.run(make_desk().score(SLOW, [ANA], "smtp"))
    assert score == Scorer(settings).score(read_zones(SLOW))
    assert score.probability > 0.5


def test_one_users_damaged_table_spoils_no_other_copy(make_desk, monkeypatch):
    score = Scorer.score_for
    monkeypatch.setattr(
        Scorer, "score_for", lambda *given: find_damage() if CY in given else score(*given)
    )
    scores = asyncio.run(make_desk().score_each(ham(1), [ANA, CY, "Ana+x@example.org"], "lmtp"))
    assert scores[0] == scores[2] is not None
    assert scores[1] is None


@pytest.mark.parametrize("method", [Desk.score, Desk.score_each])
def test_each_user_among_the_recipients_gets_one_record(make_desk, shared, method):
    recipients = [ANA, "Ana+shop@EXAMPLE.org", CY, '"../x"@example.org']
    asyncio.run(method(make_desk(), ham(1), recipients, "smtp"))
    waiting = WaitingDeliveries(shared.deliveries)
    assert all(waiting.find(user, brief_digest(ham(1))) for user in (ANA, CY))
    assert len(waiting) == 2


def test_u2_a_flood_of_recipients_never_blocks_a_worker(make_desk, shared):
    desk = make_desk()
    for number in range(20):
        recipients = [f"r{number}.{each}@example.org" for each in range(1000)]
        assert asyncio.run(desk.score(ham(number), recipients, "smtp"))
    kept = shared.deliveries.take().count(b"\n")
    assert shared.board.total(board.LOST_DELIVERIES) == 20_000 - kept > 0


def test_oversize_mail_is_logged_and_counted_as_unscored(make_desk, shared):
    make_desk().note_oversize("milter")
    assert b"verdict=unscored cause=size" in shared.log.pipe.take()
    assert shared.board.total(board.UNSCORED[Cause.SIZE]) == 1
