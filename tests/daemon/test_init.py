import os
import re
import subprocess

import pytest

from spamd.settings import load_settings
from tests.support.corpora import PROJECT
from tests.support.programs import SPAMD, spamd

SHIPPED = (PROJECT / "config/spamd.yaml").read_text()


@pytest.mark.parametrize(
    ("arguments", "name"),
    [((), "spamd.yaml"), (("etc/a.yaml",), "etc/a.yaml"), (("--config", "b.yaml"), "b.yaml")],
)
def test_it_writes_the_shipped_config(tmp_path, monkeypatch, arguments, name):
    monkeypatch.delenv("SPAMD_CONFIG", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    assert name in spamd("init", *arguments, cwd=tmp_path).stdout
    assert (tmp_path / name).read_text() == SHIPPED


@pytest.mark.parametrize(
    "recipe", sorted(PROJECT.glob("config/*/**/spamd.yaml")), ids=lambda path: path.parent.name
)
def test_a_recipe_added_to_it_opens_only_that_recipes_listener(tmp_path, recipe):
    (config := tmp_path / "spamd.yaml").write_text(SHIPPED + recipe.read_text())
    together, alone = load_settings(config), load_settings(recipe)
    for name in ("smtp", "lmtp", "spamc", "milter", "http"):
        assert getattr(together, name) == getattr(alone, name)


def test_it_prints_the_config():
    assert spamd("init", "-").stdout == SHIPPED


def test_it_overwrites_only_when_told_to(tmp_path):
    (config := tmp_path / "spamd.yaml").write_text("mine")
    assert "--force" in spamd("init", config=config, expect=1).stderr
    assert config.read_text() == "mine"
    spamd("init", "--force", config=config)
    assert config.read_text() == SHIPPED


def test_every_example_in_the_comments_is_valid(tmp_path):
    (config := tmp_path / "spamd.yaml").write_text(re.sub(r"(?m)^( *)#(?=\w|  -)", r"\1", SHIPPED))
    settings = load_settings(config)
    assert settings.smtp.relay
    assert len(settings.models) == 2


def complete(mode, **variables):
    environment = os.environ | {"_SPAMD_COMPLETE": mode, **variables}
    return subprocess.run(SPAMD, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_completion_script(shell):
    assert f"_SPAMD_COMPLETE={shell}_complete" in complete(f"{shell}_source")


@pytest.mark.parametrize(
    ("typed", "offer"), [("spamd ser", "plain,serve"), ("spamd serve --con", "plain,--config")]
)
def test_completion(typed, offer):
    last = str(typed.count(" "))
    assert complete("bash_complete", COMP_WORDS=typed, COMP_CWORD=last).split() == [offer]
