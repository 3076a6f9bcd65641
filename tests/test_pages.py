"""Every page, on every kind of task, through Streamlit's own test runner."""

import html
import re

import pytest
from streamlit.testing.v1 import AppTest

from core.folders import ROOT

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))


def opened(demo=None):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    if demo:
        app.query_params["demo"] = demo
    return app.run()


def visit(app, page):
    return sound(app.switch_page(f"pages/{page}.py").run())


def sound(app):
    assert not app.exception, app.exception[0].stack_trace
    assert not app.error, app.error[0].value
    return app


def text(app):
    return html.unescape(re.sub(r"</?abbr[^>]*>", "", " ".join(element.proto.body for element in app.get("html"))))


def press(app, label):
    return sound(next(button for button in app.button if button.label == label).click().run())


def widget(elements, label):
    return next(element for element in elements if element.label == label)


def upload(app, **files):
    visit(app, "start")
    for label, path in files.items():
        next(each for each in app.file_uploader if each.label.startswith(label.replace("_", " "))).set_value(
            (path.name, path.read_bytes(), "")
        )
    return app.run()


@pytest.mark.parametrize("demo", ["loans", "two-rows", "wines", "diabetes"])
def test_every_page_answers(demo):
    app = opened(demo)
    for page in PAGES:
        assert 'class="answer"' in text(visit(app, page)), page
    visit(app, "walkthrough")
    titles = [app.title[0].value]
    while not widget(app.button, "Next").disabled:
        titles.append(press(app, "Next").title[0].value)
    assert titles[0] == "The verdict"
    assert titles[-1] == "Limitations"
    assert any(title.startswith("Case") for title in titles)


def test_every_page_offers_the_demo():
    app = opened()
    for page in set(PAGES) - {"start"}:
        assert "Open the demo" in [button.label for button in visit(app, page).button], page
    assert "confident errors make up most of the gap" in text(press(visit(app, "compare"), "Open the demo"))
