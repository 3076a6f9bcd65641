"""The whole journey, and what only a real browser and a real server can show."""

import http.client
import io
import json
import sys
import time

import joblib
import pandas as pd
import psutil
import pytest
from browser import ROOT, Server, Tab, chromium, expect
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

PAGES = ["Start", "Compare", "Calibration", "Threshold", "Weak spots", "Largest losses", "Case", "Groups", "Drivers"]
PAGES += ["Review and report", "Walkthrough"]
TOKEN = "a token for the tests"


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture
def visitor(browser, tmp_path, monkeypatch):
    """Each call gives a new browser profile."""
    monkeypatch.setenv("LOSSFALL_HOME", str(tmp_path / "home"))
    yield lambda: browser.new_context(viewport={"width": 1440, "height": 900})
    for context in browser.contexts:
        context.close()


def note_of(tab):
    return tab.page.get_by_role("textbox", name="Note").first


def test_from_upload_to_a_verified_report(visitor, loan_files, lossfall, tmp_path):
    table, context = pd.read_csv(loan_files[0]), visitor()
    with Server() as server:
        tab = Tab(context, server.url).upload(*loan_files).shows("B's log loss is")
        tab.choose("Positive class", "default").press("See the comparison")
        tab.shows(f"{log_loss(table.outcome, joblib.load(loan_files[2]).predict_proba(table)):.4f}")

        ranked = pd.read_csv(io.BytesIO(tab.go("Largest losses").download("Download as CSV")))
        assert len(ranked) == len(table)
        tab.click_row(2)
        tab.shows(f"Case {ranked.id[2]}.").shows("✓ Baseline plus parts").press("Open the case")
        assert f"case={ranked.id[2]}" in tab.page.url
        tab.press("Pin this case").type("Note", "From the first tab.")

        tab.page.reload()
        tab.shows(f"Case {ranked.id[2]}.")
        second = Tab(context, tab.page.url).shows(f"Case {ranked.id[2]}.")
        tab.type("Note", "The first tab again.")
        second.type("Note", "From the second tab.")
        both = "The first tab again.\n\nFrom the second tab."
        expect(note_of(second)).to_have_value(both)
        assert all(request.startswith(server.url) for request in tab.requests if not request.startswith("blob:"))

    with Server(*loan_files) as server:  # the first one was killed
        tab = Tab(visitor(), f"{server.url}/review").settle()
        expect(note_of(tab)).to_have_value(both)
        report = tmp_path / "report.html"
        report.write_bytes(tab.press("Write the report").download("Download the report"))
        assert json.loads(tab.download("Export the review"))["choices"]["positive"] == "default"
    assert lossfall("verify", report, *loan_files).code == 0

    opened = Tab(visitor(), report.as_uri())
    expect(opened.page.locator("[data-figure] .main-svg").first).to_be_visible()
    assert opened.page.locator("[data-figure]:not(:has(.main-svg))").count() == 0
    assert opened.requests == [report.as_uri()]


def test_a_deep_link_to_a_cold_streamlit_server(visitor):
    with Server(command=[sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port"]) as server:
        tab = Tab(visitor(), f"{server.url}/case?demo=loans&case=L00042").shows("Case L00042.").shows("✓")
        tab.go("Compare").shows("confident errors make up most of the gap")
        parent = psutil.Process(server.process.pid)
        assert {each.laddr.ip for each in parent.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}

        def workers():
            return [each for each in parent.children() if "worker" in " ".join(each.cmdline())]

        assert workers()
        tab.page.context.close()
        deadline = time.time() + 60
        while workers() and time.time() < deadline:
            time.sleep(0.3)
        assert not workers()


def status_for(server, host):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", "/", headers={"Host": host})
    return connection.getresponse().status


def test_a_shared_server(visitor, loan_files, tmp_path):
    def admitted(path=""):
        tab = Tab(visitor(), server.url + path).settle()
        return tab.type("Access token", TOKEN)

    def use_scores(tab):
        tab.upload(scores).main.get_by_test_id("stMultiSelect").first.click()
        tab.page.get_by_role("option", name="p", exact=True).click()
        tab.page.keyboard.press("Escape")
        return tab.shows("The model is right")

    scores = tmp_path / "private.csv"
    scores.write_text("y,p\n0,0.1\n1,0.4\n")
    with Server(LOSSFALL_TOKEN=TOKEN) as server:
        stranger = Tab(visitor(), f"{server.url}/compare?demo=loans").shows("Access token")
        for page in PAGES:
            stranger.go(page)
            assert not stranger.main.locator(".answer, .text, [data-testid=stFileUploader]").count()
        stranger.type("Access token", "wrong").shows("not this server's access token")
        assert (status_for(server, "localhost"), status_for(server, "other.test")) == (200, 400)

        first = admitted().upload(scores, loan_files[1]).shows("does not open pickle")
        first.page.reload()
        use_scores(first).go("Review and report").type("What the model is for", "Secret purpose")

        second = use_scores(admitted("/review").shows("Nothing is loaded yet").go("Start")).go("Review and report")
        expect(second.page.get_by_role("textbox", name="What the model is for")).to_have_value("")
        first.page.reload()
        expect(first.page.get_by_role("textbox", name="What the model is for")).to_have_value("Secret purpose")


def test_users_text_stays_text(visitor, tmp_path):
    marks = ["![m](/marker1)", "<img src=/marker2>", "<a href='/marker3'>m</a>", "=1+1 **m** :red[m]"]
    table = pd.DataFrame({name: [marks[(row // step) % 4] for row in range(240)] for step, name in enumerate(marks, 1)})
    label = pd.Series(marks[:2] * 120)
    model = make_pipeline(make_column_transformer((OneHotEncoder(), marks)), LogisticRegression()).fit(table, label)
    files = [tmp_path / name for name in ("![m](marker4).csv", "<img src=marker5>.joblib", "**m**.joblib")]
    table.assign(**{"id": marks[1] + table.index.astype(str), "<b>m</b>": label}).to_csv(files[0], index=False)
    for path in files[1:]:
        joblib.dump(model, path)
    with Server() as server:
        tab = Tab(visitor(), server.url).upload(*files).shows("Accuracy is the same")
        for page in PAGES:
            tab.go(page)
            assert not tab.page.locator(
                "img[src*=marker], a[href*=marker], svg a, strong:text-is('m'), b:text-is('m')"
            ).count()
            assert not tab.page.get_by_test_id("stAlert").count()
        tab.go("Case").shows(f"{marks[0]} = ")
        report = tmp_path / "report.html"
        report.write_bytes(tab.go("Review and report").press("Write the report").download("Download the report"))
        assert not [request for request in tab.requests if request.split("?")[0][:-1].endswith("marker")]
    opened = Tab(visitor(), report.as_uri()).page
    expect(opened.locator("body")).to_contain_text(marks[1])
    assert not opened.locator("img, a").count()
