"""Every page, on every kind of task, through Streamlit's own test runner."""

import html
import re

import joblib
import pandas as pd
import pytest
from streamlit import config
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.testing.v1 import AppTest

from core import words
from core.folders import ROOT
from core.review.document import to_json

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))


@pytest.fixture(autouse=True)
def own_config(monkeypatch):
    """Streamlit keeps the configuration of the folder that it was first used in."""
    monkeypatch.chdir(ROOT)
    config.get_config_options(force_reparse=True)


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


@pytest.fixture(autouse=True)
def own_reviews(tmp_path, monkeypatch):
    monkeypatch.setenv("LOSSFALL_HOME", str(tmp_path))


def choose(app, label, value):
    return sound(widget(app.selectbox, label).set_value(value).run())


def test_one_model_and_then_scores_alone(loan_files, tmp_path):
    app = sound(upload(opened(), Table=loan_files[0], Model_A=loan_files[2]))
    assert [widget(app.selectbox, role).value for role in ("Target", "Id")] == ["outcome", "loan_id"]
    choose(app, "Positive class", "default")
    for page in PAGES:
        assert 'class="answer"' in text(visit(app, page)), page
    assert "A's probability of default is" in text(visit(app, "case"))
    assert widget(visit(app, "start").selectbox, "Positive class").value == "default"

    (tmp_path / "scores.csv").write_text("y,p\n0,0.1\n1,0.4\n")
    app = upload(opened(), Table=tmp_path / "scores.csv")
    sound(app.multiselect[0].set_value(["p"]).run())
    for page in PAGES:
        visit(app, page)
    assert "0.5108" in text(visit(app, "compare"))
    assert "no model behind it" in text(visit(app, "case"))


def test_a_failed_upload_keeps_what_was_loaded_and_a_column_can_be_mapped(loan_files, tmp_path):
    app = upload(opened(), Table=loan_files[0], Model_A=loan_files[1])
    verdict = re.search("The model is right[^<]*", text(app))[0]
    renamed = tmp_path / "renamed.csv"
    renamed.write_text(loan_files[0].read_text().replace("income,", "salary,", 1))
    upload(app, Table=renamed)
    assert "lacks" in app.error[0].value
    assert verdict in text(app)
    assert app.session_state.loaded.job.data.name == "loans.csv"
    next(box for box in app.selectbox if box.label.startswith("Which is income")).set_value("salary").run()
    assert verdict in text(press(app, "Use these columns"))
    assert app.session_state.loaded.job.data.name == "renamed.csv"


def test_the_threshold_holds_on_every_page_and_leads_to_its_rows():
    app = visit(opened("loans"), "threshold")
    press(app, "Use A's cheapest threshold")
    limit = widget(app.number_input, "Threshold, %").value
    assert f"Accuracy is at a threshold of {limit:.1f}%" in text(visit(app, "compare"))
    study = app.session_state.loaded.study
    missed = ((study.scorers[1].response[0] < limit / 100) & (study.table.outcome == "default")).sum()
    assert f"{missed} rows (" in text(press(visit(app, "threshold"), f"B's false negatives: {missed} rows"))


def test_the_case_page():
    app = visit(opened("loans"), "case")
    first = app.query_params["case"]
    assert press(app, "Next").query_params["case"] != first
    assert "Case L00007." in text(widget(app.text_input, "Id").set_value("L00007").run())
    assert "No row has the id" in widget(app.text_input, "Id").set_value("nobody").run().error[0].value

    def samples():
        return int(re.search(r"from ([\d,]+) sampled", text(app))[1].replace(",", ""))

    before = samples()
    press(app, "Refine")
    assert samples() > 3 * before
    for scale, unit in (("raw", "log-odds of default"), ("loss", "log loss")):
        sound(widget(app.segmented_control, "Scale").set_value(scale).run())
        assert f"B's {unit} is" in text(app)
        assert text(app).count("✓") == 2
    for tab, expected in (
        ("Tables", "Model B"),
        ("Reasons", "What raises A's"),
        ("Why is it expensive?", "label wrong"),
    ):
        app.session_state[app.session_state.loaded.key("case tab")] = tab
        assert expected in text(sound(app.run()))


def test_what_if_gives_the_models_own_answer(loan_files):
    app = visit(opened("loans"), "case")
    key, row = app.session_state.loaded.key, app.session_state[app.session_state.loaded.key("case")]
    for age in (None, 77):
        app.session_state[key("case tab")] = "What if"
        if age:
            widget(app.number_input, "age").set_value(age)
        sound(app.run())
    edited = pd.read_csv(loan_files[0])[row : row + 1].assign(age=77)
    for path in loan_files[1:]:
        assert f"{words.probability(joblib.load(path).predict_proba(edited)[0, 0])} with these values" in text(app)


def test_how_it_works_is_live():
    app = visit(opened(), "how_it_works")
    assert "Log loss is 0.511 for A and 3.507 for B" in text(app)
    assert "are 4.5, 6 and 4.5" in text(app)
    assert "distance adds 1.5, kitchen adds −0.5 and radio socket adds 0" in text(app)
    app.select_slider[0].set_value(0.00001)
    widget(app.number_input, "all three").set_value(18)
    app.run()
    assert "Accuracy is 50.0% for A and 50.0% for B. Log loss is 0.511 for A and 5.809 for B" in text(app)
    assert "are 5.5, 7 and 5.5" in text(app)

    app = visit(opened("wines"), "how_it_works")
    app.session_state["example"] = "A real case"
    assert "all the rest" in text(sound(app.run()))


def test_a_review_is_exported_deleted_and_imported():
    app = visit(opened("two-rows"), "case")
    press(app, "Pin this case")
    widget(app.text_area, "Note").set_value("Look here.").run()
    exported = to_json(app.session_state.loaded.review)
    press(visit(app, "review"), "Delete for good")
    assert "Note" not in [area.label for area in app.text_area]
    sound(app.file_uploader[0].set_value(("review.json", exported, "")).run())
    assert widget(app.text_area, "Note").value == "Look here."
    assert "Download the report" in [button.label for button in press(app, "Write the report").download_button]


@pytest.mark.parametrize("reply", ["file_urls_response", "backend_operation_response"])
def test_a_rerun_keeps_the_replies_that_uploads_and_downloads_wait_for(reply):
    opened()
    queue, message = ForwardMsgQueue(), ForwardMsg(**{reply: {}})
    queue.enqueue(message)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [message]
