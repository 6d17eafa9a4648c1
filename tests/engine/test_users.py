import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamd.engine import aliases
from spamd.engine.users import Directory
from spamd.errors import ConfigError
from spamd.settings import Settings
from tests.support import mail
from tests.support.programs import spamd, write_config

ANA, BO = "ana@example.org", "bo@example.org"
MAP = """\
# virtual(5)
example.org             anything
sales@example.org       ana@example.org
Info@Example.org        sales@example.org   # a chain
ana+bo@example.org      bo@example.org
team@example.org        ana@example.org,
    # a comment within an entry
    bo@example.org
both@example.org        sales@example.org ana@example.org
bo@example.org          bo@example.org, archive@example.org
ping@example.org        pong@example.org
pong@example.org        ping@example.org
sales@example.org       bo@example.org
@ana.example            ana@example.org
cy@ana.example          cy@ana.example
@old.example            @example.org

# aliases(5)
postmaster: ana
"front desk" : \\bo
robot: "|/usr/bin/robot --to ana"
everyone: :include:/etc/everyone
"""


def directory(tmp_path, text=MAP, **keys):
    path = tmp_path / "virtual"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Directory(Settings(aliases=(path,), **keys))


@pytest.mark.parametrize(
    "text",
    [MAP, "\ufeff" + MAP.replace("\n", " \t\r\n")],
    ids=["clean", "with a BOM, CRLF and trailing blanks"],
)
def test_u1_each_address_finds_its_user(tmp_path, text):
    expected = {
        "Ana+shop@EXAMPLE.org": ANA,
        '"ana"@example.org.': ANA,
        "<ana@example.org>": ANA,
        "ana@example.net": "ana@example.net",
        "+ana@example.org": "+ana@example.org",
        '"Ana B"@example.org': '"ana b"@example.org',
        "JO\u0308RG@Bücher.example": "jörg@xn--bcher-kva.example",
        "ana@straße.example": "ana@xn--strae-oqa.example",
        "sales@example.org": ANA,
        "info+x@example.org": ANA,
        "ana+bo@example.org": BO,
        "team@example.org": None,
        "both@example.org": ANA,
        "bo+x@example.org": BO,
        "ping@example.org": None,
        "whoever@ana.example": ANA,
        "cy+x@ana.example": "cy@ana.example",
        "sales@old.example": ANA,
        "postmaster@example.org": ANA,
        '"front desk"@example.org': BO,
        "robot@example.org": None,
        "everyone@example.org": None,
    }
    users = directory(tmp_path, text)
    assert {address: users.resolve(address) for address in expected} == expected


@pytest.mark.parametrize(
    "address",
    [
        "",
        "ana",
        "@example.org",
        "ana@",
        "a b@c",
        "a@b, c@d",
        "a\0@b",
        "a@b/c",
        '"../x"@example.org',
    ],
)
def test_u2_a_bad_address_is_nobody(address):
    assert Directory(Settings()).resolve(address) is None


def test_a_real_mailbox_is_not_swallowed_by_a_catch_all_or_a_delimiter(tmp_path):
    users = directory(tmp_path, maildir=tmp_path / "{domain}/{user}", recipient_delimiter="+-")
    for path in ("ana.example/di", "example.org/mary-ann"):
        (tmp_path / path).mkdir(parents=True)
    assert users.resolve("di-shop@ana.example") == "di@ana.example"
    assert users.resolve("mary-ann@example.org") == "mary-ann@example.org"
    assert users.resolve("mary-shop@example.org") == "mary@example.org"


def test_a_system_user_is_a_login_name(tmp_path):
    users = directory(tmp_path, maildir=tmp_path / "{user}/Maildir")
    addresses = ["ana", "Ana+x@example.net", "postmaster@example.net", "who@ana.example"]
    assert {users.resolve(address) for address in addresses} == {"ana"}
    assert users.mailbox("ana") == tmp_path / "ana/Maildir"


def test_a_mailbox_may_be_named_in_unicode(tmp_path):
    (path := tmp_path / "bücher.example/ana").mkdir(parents=True)
    users = Directory(Settings(maildir=tmp_path / "{domain}/{user}"))
    assert users.mailbox(users.resolve("ana@xn--bcher-kva.example")) == path


def test_a_changed_map_is_read_again_and_a_broken_one_is_not(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(aliases, "RECHECK_SECONDS", 0)
    users = directory(tmp_path)
    (tmp_path / "virtual").write_text(f"sales@example.org {BO}\n")
    assert users.resolve("sales@example.org") == BO
    (tmp_path / "virtual").write_text("sales@example.org\n")
    assert users.resolve("sales@example.org") == BO
    assert "line 1" in caplog.text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a@b c@d\n\nlonely@example.org\n", "virtual, line 3: expected"),
        ("/^.*@example.org$/ ana\n", "line 1"),
        (b"\0\0\0\0a\x15\x06\0", "source file"),
    ],
)
def test_a_bad_map_is_named_with_its_line(tmp_path, text, complaint):
    with pytest.raises(ConfigError, match=complaint):
        directory(tmp_path, text)


def test_a_missing_map_is_named(tmp_path):
    with pytest.raises(ConfigError, match="absent: No such file"):
        Directory(Settings(aliases=(tmp_path / "absent",)))


def test_a_long_chain_resolves(tmp_path):
    chain = "".join(f"a{n}@b a{n + 1}@b, a{n + 1}+x@b\n" for n in range(2000))
    assert directory(tmp_path, chain).resolve("a0@b") == "a2000@b"


ODD_TEXT = st.text('ab.@+/"\\ <>{}:,#\n\0İßü\udcff', max_size=12)


@given(st.tuples(ODD_TEXT, ODD_TEXT).map("@".join) | st.emails())
def test_u2_a_user_resolves_to_itself_and_lies_within_the_store(address):
    users = Directory(Settings(maildir=(root := Settings().state_dir) / "{domain}/{user}"))
    if user := users.resolve(address):
        assert users.resolve(user) == user
        assert users.mailbox(user).resolve().parent.parent == root.resolve()


@given(st.lists(ODD_TEXT).map(" ".join))
def test_any_map_is_read_or_refused(tmp_path, text):
    try:
        users = directory(tmp_path, text.encode(errors="surrogateescape"))
    except ConfigError:
        return
    assert users.resolve("a@b") != ""


def test_erasing_one_who_has_left_spares_the_colleague_who_gets_her_mail(tmp_path):
    for user in (ANA, BO):
        spamd(
            "learn",
            "--spam",
            "--user",
            user,
            "-",
            stdin=mail.spam(1),
            config=write_config(tmp_path),
        )
    (tmp_path / "virtual").write_text(f"{ANA} {BO}\n")
    config = write_config(tmp_path, aliases="virtual")
    assert f"Erased {ANA}, with 1 lesson" in spamd("users", "erase", ANA, config=config).stdout
    assert spamd("users", config=config).stdout.split()[4:] == ["1", "0", "0", BO]
