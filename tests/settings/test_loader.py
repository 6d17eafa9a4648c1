import re
from dataclasses import fields

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spamd.errors import ConfigError
from spamd.settings import Endpoint, Limits, MailListener, ModelSpec, Settings, load_settings
from spamd.settings import settings_from as check
from tests.support.corpora import PROJECT

FULL = """\
state_dir: state
maildir: /var/vmail/{domain}/{user}  # each user's mailbox
smtp: {listen: "127.0.0.1:10025", relay: "[::1]:10026"}
lmtp:
  listen: 127.0.0.1:10024
  relay: unix:/run/dovecot/lmtp
prior: 1e-3
trusted: [unix, 192.0.2.0/24]
models:
  - {kind: M3, unit: char, zone: text}
"""


def load(tmp_path, data):
    path = tmp_path / "spamd.yaml"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_settings(path)


def test_a_config_is_read(tmp_path):
    settings = load(tmp_path, FULL)
    assert settings.state_dir == tmp_path / "state"
    assert settings.smtp.relay == Endpoint("::1", 10026)
    assert settings.lmtp.relay == Endpoint(path="/run/dovecot/lmtp")
    assert (settings.prior, settings.models) == (0.001, (ModelSpec("M3", "char", "text"),))


def test_a_folder_keeps_its_name_as_written(tmp_path):
    folders = load(tmp_path, "folders: {No: junk, 2024.10: other, 010: trash}").folders
    assert list(folders) == ["No", "2024.10", "010"]


def test_models_that_differ_have_different_names(tmp_path):
    first, second = load(tmp_path, "models: [{kind: M1}, {kind: M1, smoothing: 0.5}]").models
    assert first.name != second.name


@pytest.mark.usefixtures("no_config")
def test_an_empty_config_opens_no_listener_and_no_config_opens_one(tmp_path):
    assert load(tmp_path, "# nothing\n").smtp is None
    assert load_settings(None).smtp == MailListener(Endpoint("127.0.0.1", 10025), deliver="maildir")


@pytest.mark.parametrize(
    "saved", [FULL.replace("\n", "\r\n"), "\ufeff" + FULL, FULL.replace("\n", " \t\n"), FULL[:-1]]
)
def test_a_config_as_people_save_it_is_the_same(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, FULL)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("mailder: x", "unknown key 'mailder'; the nearest valid one is 'maildir'"),
        ("smtp: {lisen: x}", "unknown key 'smtp.lisen'; the nearest valid one is 'smtp.listen'"),
        ("smtp: {listen: 'a:1'}", "smtp needs exactly one of `relay"),
        ("smtp: {relay: 'a:1'}", "smtp needs `listen`"),
        ("smtp:", "smtp needs `listen`"),
        ("smtp: {listen: 'a:1', relay: 'a:1'}", "relays to its own address"),
        ("smtp: {listen: 'a:1', deliver: maildir}", "smtp.deliver needs `maildir`"),
        ("lmtp: {listen: 'a:1', relay: 'a:2', reject_above: 0.99}", "would bounce mail"),
        ("http: {listen: 10080}", "http.listen must be HOST:PORT or unix:/PATH, not 10080"),
        ("milter: {listen: 'inet:127.0.0.1:10027'}", "must be HOST:PORT or unix:/PATH"),
        ("http: {listen: '[]:80'}", "must be HOST:PORT or unix:/PATH"),
        ("http: {listen: '::1'}", "must be HOST:PORT or unix:/PATH"),
        ("http: 127.0.0.1:80", "http must be a mapping of keys to values, such as `listen: ...`"),
        ("hostname: münchen.example", "hostname must be an ASCII name"),
        ("workers: 1\n---\nworkers: 2", "expected a single document"),
        ("workers: 0", "workers must be a whole number from 1 to 256, not 0"),
        ("workers: yes", "not True"),
        ("prior: 1", "prior must be a number above 0 and below 1 or 'auto', not 1"),
        ("prior: .nan", "not nan"),
        ("thresholds: {ham: 0.95}", "`ham` at or below `spam`"),
        ("models: [{kind: M5}]", "models[1].kind must be 'M1' or 'M2' or 'M3' or 'M4', not 'M5'"),
        ("models: [{kind: M1, order: 2}]", "which only M4 has"),
        ("models: []", "from 1 to 32 models"),
        ("maildir: /var/vmail/%d/%n", "maildir needs {user} or {address}"),
        ("database: mysql://x", "database must start with postgresql://"),
        ("workers: 1\nworkers: 2", "line 2: not valid YAML: the key 'workers' is set twice"),
        ("smtp: {listen", "line 1: not valid YAML"),
        ("- smtp", "such as `state_dir: ...`, not a list"),
        ("a: !!python/object/apply:os.getpid []", "not valid YAML"),
        ("[" * 5000, "not valid YAML"),
        ("workers: 2".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_config_gives_one_line_that_names_the_cause(tmp_path, text, complaint):
    with pytest.raises(ConfigError, match=re.escape(complaint)) as caught:
        load(tmp_path, text)
    assert str(caught.value).startswith(str(tmp_path))
    assert "\n" not in str(caught.value)


KEYS = [
    field.name
    for section in (Settings, MailListener, Limits, ModelSpec)
    for field in fields(section)
    if field.metadata.get("key", True)
]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("a:1"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@given(values)
def test_any_document_is_either_taken_or_refused_clearly(document):
    try:
        assert isinstance(check(document), Settings)
    except ConfigError as error:
        assert str(error).isprintable()  # noqa: PT017


def test_the_reference_names_every_key():
    page = (PROJECT / "docs/configuration.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", sorted(PROJECT.glob("docs/*.md")), ids=lambda page: page.name)
def test_every_config_in_the_docs_is_valid(page):
    for example in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
        assert isinstance(check(yaml.safe_load(example)), Settings)
