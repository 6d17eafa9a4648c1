import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from spamd.settings.loader import SYSTEM_CONFIG
from tests.support.corpora import SHARED_CORPORA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_outside_config():
    """Where spamd is installed, a command with no config would teach the live site."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SPAMD_CONFIG", raising=False)
        if SYSTEM_CONFIG.exists():
            patch.setenv("SPAMD_CONFIG", os.devnull)
        yield


@pytest.fixture
def no_config():
    if SYSTEM_CONFIG.exists():
        pytest.skip(f"needs a machine without {SYSTEM_CONFIG}")


@pytest.fixture(autouse=True)
def no_outside_state(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """`corpus("spamassassin")` gives the folder of that archive, unpacked."""
    root = Path(os.environ.get("SPAMD_TEST_CORPORA") or tmp_path_factory.mktemp("corpora"))

    def unpacked(name):
        if not (root / name).exists():
            archive = SHARED_CORPORA / f"{name}.tar.xz"
            if not archive.exists():
                pytest.skip(f"needs ../shared/corpora/{name}.tar.xz")
            with tarfile.open(archive) as tar:
                tar.extraction_filter = getattr(tarfile, "data_filter", None)
                tar.extractall(root)
        return root / name

    return unpacked


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"in CI a skip is a failure: {report.longrepr[2]}"
    return report
