"""The store as the commands use it, on both databases."""

import json
import os
import sqlite3
import stat
from itertools import pairwise

import pytest
import zstandard

from spamd.engine.trainer import Trainer
from spamd.errors import StoreError
from spamd.settings import load_settings
from spamd.store.tables import TableFiles
from tests.support import mail
from tests.support.lessons import lesson
from tests.support.postgres import Postgres
from tests.support.programs import require_root, spamd, write_config
from tests.support.taught import ANA, newsletter, taught_site, teach


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def keys(request):
    if request.param == "sqlite":
        return {}
    return {"database": request.getfixturevalue("postgres").new_database()}


def scores(config):
    probes = mail.write_all(config.parent / "probes", [mail.ham(90), mail.spam(90), newsletter(90)])
    lines = spamd("score", "--json", "--user", ANA, probes, config=config).stdout.splitlines()
    return [json.loads(line)["log_odds"] for line in lines]


def files_in(config):
    return [path for path in (config.parent / "state").rglob("*") if path.is_file()]


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [flip_a_byte, os.unlink, lambda path: os.truncate(path, 0)])
def test_damaged_tables_come_back_exactly(tmp_path, keys, damage):
    config = taught_site(tmp_path, **keys)
    teach(config, "spam", [mail.ham(90)], ANA)
    before = scores(config)
    tables = [path for path in files_in(config) if "tables" in path.parts]
    assert len(tables) == 2
    for table in tables:
        damage(table)
    assert scores(config) == before


@pytest.mark.parametrize("damage", [flip_a_byte, os.unlink])
def test_a_damaged_personal_table_comes_back(tmp_path, keys, damage):
    config = taught_site(tmp_path, **keys)
    teach(config, "spam", [mail.ham(90)], ANA)
    before = scores(config)
    damage(next((tmp_path / "state/tables/users").iterdir()))
    assert scores(config) == before


def test_a_folder_in_place_of_a_users_table_is_named(tmp_path):
    (tmp_path / "tables/users" / b"ana".hex()).mkdir(parents=True)
    with pytest.raises(StoreError, match=r"cannot read .*/616e61: Is a directory"):
        TableFiles(tmp_path).read_user(b"ana")


def test_a_folder_that_cannot_be_searched_does_not_pass_for_a_user_with_no_table(tmp_path):
    (tmp_path / "tables").mkdir()
    assert TableFiles(tmp_path).read_user(b"ana") == b""
    (tmp_path / "tables/users").symlink_to("users")
    with pytest.raises(StoreError, match=r"cannot read .*/tables/users/"):
        TableFiles(tmp_path).read_user(b"ana")


def test_a_lesson_whose_commit_failed_leaves_no_mark(tmp_path, keys, monkeypatch):
    config = taught_site(tmp_path, **keys)
    before, trainer = scores(config), Trainer(load_settings(config))
    trainer.refresh()
    publish = trainer._publish

    def publish_and_die(*arguments):
        publish(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "_publish", publish_and_die)
    with pytest.raises(KeyboardInterrupt):
        trainer.apply([lesson(mail.spam(90), "ham", ANA)])
    trainer.refresh()
    assert scores(config) == before


def test_backup_and_restore_move_a_site_between_databases(tmp_path, postgres):
    homes = [taught_site(tmp_path / "first")]
    homes.append(write_config(tmp_path / "second", database=postgres.new_database()))
    homes.append(write_config(tmp_path / "third"))
    for source, target in pairwise(homes):
        spamd("backup", tmp_path / "backup", config=source)
        assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
        assert "46 lessons" in spamd("restore", tmp_path / "backup", config=target).stdout
        assert scores(target) == scores(source)
    for config in homes:
        teach(config, "spam", [mail.ham(90)], ANA)
    assert scores(homes[0]) == scores(homes[1]) == scores(homes[2])


def test_a_restore_can_be_undone(tmp_path, keys):
    config = taught_site(tmp_path, **keys)
    old = scores(config)
    spamd("backup", tmp_path / "backup", config=config)
    teach(config, "spam", [mail.ham(90)], ANA)
    new = scores(config)
    spamd("restore", tmp_path / "backup", config=config)
    assert scores(config) == old != new
    spamd("restore", tmp_path / "state/before-restore.db", config=config)
    assert scores(config) == new


@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lambda _: b"", bytes.upper])
def test_a_bad_backup_is_refused_and_changes_nothing(tmp_path, spoil):
    config, backup = taught_site(tmp_path), tmp_path / "backup"
    before = scores(config)
    spamd("backup", backup, config=config)
    backup.write_bytes(spoil(backup.read_bytes()))
    assert "not a backup" in spamd("restore", backup, config=config, expect=1).stderr
    assert scores(config) == before


@pytest.mark.parametrize("command", [["status"], ["rebuild"], ["learn", "--ham", "-"]])
def test_a_newer_format_is_refused(tmp_path, command):
    config = taught_site(tmp_path)
    with sqlite3.connect(tmp_path / "state/ledger.db") as ledger:
        ledger.execute("UPDATE facts SET value = '2' WHERE name = 'format'")
    complaint = spamd(*command, config=config, stdin=mail.ham(0), expect=1).stderr
    assert "has format 2" in complaint
    assert "upgrade spamd" in complaint


def test_users_are_listed_exported_and_erased(tmp_path, keys):
    config = taught_site(tmp_path, **keys)
    teach(config, "spam", [mail.ham(90)], ANA)
    [listed] = map(json.loads, spamd("users", "--json", config=config).stdout.splitlines())
    assert (listed["user"], listed["spam"], listed["ham"]) == (ANA, 4, 3)
    exported = spamd("users", "export", "Ana+x@example.org", config=config).stdout.splitlines()
    assert sum("regatta" in json.loads(line)["text"] for line in exported) == 3
    assert "7 lessons" in spamd("users", "erase", ANA, config=config).stdout
    assert "No user" in spamd("users", config=config).stdout
    assert "has no lessons" in spamd("users", "export", ANA, config=config, expect=1).stderr
    assert not list((tmp_path / "state/tables/users").iterdir())


def test_an_erased_user_leaves_no_text_in_any_file(tmp_path):
    config, user = taught_site(tmp_path), "zebedee@example.org"
    holder = Trainer(load_settings(config))  # as a daemon would, it keeps the log file alive
    teach(
        config, "spam", (mail.about("xylophone quokka zeppelin", n, "x") for n in range(99)), user
    )
    spamd("backup", tmp_path / "backup", config=config)
    spamd("restore", tmp_path / "backup", config=config)

    def traces():
        data = b"".join(path.read_bytes() for path in files_in(config) if path.name != "site")
        for frame in data.split(zstandard.FRAME_HEADER)[1:]:
            try:
                data += (
                    zstandard.ZstdDecompressor()
                    .decompressobj()
                    .decompress(zstandard.FRAME_HEADER + frame)
                )
            except zstandard.ZstdError:
                continue
        return [word for word in (b"zebedee", b"quokka") if word in data]

    assert traces() == [b"zebedee", b"quokka"]
    spamd("users", "erase", user, config=config)
    assert traces() == []
    holder.close()


def test_what_root_writes_belongs_to_the_owner_of_the_state(tmp_path):
    require_root()
    (tmp_path / "state").mkdir()
    os.chown(tmp_path / "state", 65534, 65534)
    taught_site(tmp_path)
    modes = {(p.stat().st_uid, p.stat().st_mode & 0o077) for p in (tmp_path / "state").rglob("*")}
    assert modes == {(65534, 0)}
