"""Both pages, in a real browser."""

import select
import socket
import stat

import pytest

from tests.support.browser import Browser
from tests.support.mail import ham, message, spam
from tests.support.programs import spamd
from tests.support.taught import ANA, hostile, taught_site

PAGES = ["explanation", "evaluation"]
ACTIVE = "script, img, link, a, iframe, object, form, meta[http-equiv=refresh], [onerror], [src]"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="module")
def beacon():
    """The server that the hostile message points to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def url_of(beacon):
    return f"http://127.0.0.1:{beacon.getsockname()[1]}/pixel"


@pytest.fixture(scope="module")
def pages(tmp_path_factory, beacon):
    folder = tmp_path_factory.mktemp("pages")
    config = taught_site(folder)
    for name, data in (
        ("explanation", hostile(url_of(beacon))),
        ("shading", message("Hello", "jackpot and minutes")),
    ):
        page = folder / f"{name}.html"
        spamd("explain", "--user", ANA, "--html", page, "-", config=config, stdin=data)

    # The first message can only be scored 0.5, which makes the hostile one a mistake to list.
    mail = [("spam", hostile(url_of(beacon)))]
    for n in range(15):
        mail.append(("ham", ham(n, fields=f"X-Rspamd-Score: {n}\n")))
        mail.append(("spam", spam(n, fields=f"X-Rspamd-Score: {n + 9}\n")))
    with (folder / "index").open("w") as index:
        for number, (label, data) in enumerate(mail):
            (folder / f"<img src=x>{number}").write_bytes(data)
            print(label, f"<img src=x>{number}", file=index)
    spamd("eval", folder, "--report", folder / "evaluation.html")
    return {page.stem: page for page in folder.glob("*.html")}


@pytest.mark.parametrize("name", PAGES)
def test_hostile_mail_stays_text(browser, pages, name):
    browser.open(pages[name])
    text = browser.evaluate("document.body.textContent")
    assert '<script>document.title="ran"</script>' in text
    assert all(line.isprintable() for line in text.replace("\u2003", " ").split("\n"))
    assert browser.each(ACTIVE, "e.outerHTML") == []
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert requests == [pages[name].as_uri()]
    assert browser.seen("Log.entryAdded") == []


@pytest.mark.parametrize("name", PAGES)
def test_the_policy_would_stop_markup_that_slipped_in(browser, pages, beacon, tmp_path, name):
    slip = f'<img src="{url_of(beacon)}"><script>document.title="ran"</script></main>'
    page = tmp_path / "page.html"
    page.write_text(pages[name].read_text().replace("</main>", slip))
    browser.open(page)
    assert browser.each("img", "e.complete") == [True]
    assert browser.evaluate("document.title") != "ran"
    assert select.select([beacon], [], [], 0)[0] == []


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("width", [360, 1200])
def test_nothing_sticks_out_sideways(browser, pages, name, width):
    browser.open(pages[name], width)
    assert browser.each("html", "e.scrollWidth - e.clientWidth") == [0]


@pytest.mark.parametrize("name", PAGES)
def test_light_and_dark_follow_the_reader(browser, pages, name):
    def red_part(colour):
        return browser.each("body", f"+getComputedStyle(e).{colour}.match(/\\d+/)")[0]

    browser.open(pages[name], scheme="light")
    assert red_part("color") < 64 < 192 < red_part("backgroundColor")
    browser.open(pages[name], scheme="dark")
    assert red_part("backgroundColor") < 64 < 192 < red_part("color")


def test_shading_is_legible_without_colour(browser, pages):
    browser.open(pages["shading"])
    lines = dict(browser.each("mark", "[e.textContent, getComputedStyle(e).textDecorationStyle]"))
    assert (lines["jackpot"], lines["minutes"]) == ("solid", "dotted")


def test_the_report_holds_its_plots_and_the_other_filter(browser, pages):
    browser.open(pages["evaluation"])
    plots = browser.each("[role=img]:has(svg path)", "e.ariaLabel")
    assert plots == [
        "Both ROC curves",
        "ROC curve",
        "Calibration",
        "Learning curve",
        "Score histogram",
    ]
    text = browser.evaluate("document.body.innerText")
    for part in ("Beside rspamd", "On the same 30 messages", "Suggested spam threshold"):
        assert part in text
    assert stat.S_IMODE(pages["evaluation"].stat().st_mode) == 0o600
