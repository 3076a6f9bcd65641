"""From the command to the first screen, against explainerdashboard and shapash on the loan book.

The peers get the easier job: one model, already fitted, on columns that are already encoded.
"""

import argparse
import statistics
import subprocess
import tempfile
import time

from inputs import show

from sample_data import loans
from tests.browser import Server, Tab, chromium

FIT = """
import joblib, pandas as pd, sys
from sklearn.ensemble import HistGradientBoostingClassifier
table = pd.read_csv(sys.argv[1] + "/loans.csv", index_col="loan_id")
labels = (table.pop("outcome") == "default").astype(int)
rows = pd.get_dummies(table, dtype=float).fillna(0)
model = HistGradientBoostingClassifier(max_iter=120, learning_rate=0.4, max_depth=5).fit(rows, labels)
joblib.dump((model, rows, labels), sys.argv[1] + "/peer.joblib")
"""
LOAD = "import joblib, sys; model, rows, labels = joblib.load(sys.argv[1] + '/peer.joblib'); port = int(sys.argv[2])\n"
DASHBOARD = """from explainerdashboard import ClassifierExplainer, ExplainerDashboard
ExplainerDashboard(ClassifierExplainer(model, rows, labels{}){}).run(port, host="127.0.0.1")"""
SHAPASH = """import shap, shapash
explainer = shapash.SmartExplainer(model)
explainer.compile(rows{}, y_target=labels)
explainer.run_app(port, host="127.0.0.1").join()"""
PEERS = {
    "explainerdashboard, its defaults": DASHBOARD.format("", ""),
    "explainerdashboard, log-odds only": DASHBOARD.format(", model_output='logodds'", ", shap_interaction=False"),
    "shapash, its defaults": SHAPASH.format(""),
    "shapash, given log-odds values": SHAPASH.format(", rows * 0 + shap.TreeExplainer(model).shap_values(rows)"),
}


def seconds_to_screen(browser, path, selector, **options):
    context, start = browser.new_context(), time.time()
    context.route(lambda url: "//localhost:" not in url, lambda route: route.abort())  # the peers ask for web fonts
    with Server(**options) as server:
        Tab(context, server.url + path).page.wait_for_selector(selector)
        seconds = time.time() - start
    context.close()
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has explainerdashboard and shapash")
    python = parser.parse_args().peers
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        caches = {"LOSSFALL_CACHE": folder, "LOSSFALL_HOME": folder, "NUMBA_CACHE_DIR": folder}
        first, *later = (seconds_to_screen(browser, "/compare?demo=loans", ".answer", **caches) for _ in range(4))
        ours = statistics.median(later)
        show("Lossfall, the very first time", f"{first:.1f} s", "")
        show("Lossfall", f"{ours:.1f} s", "")
        if python:
            loans.book().table.to_csv(f"{folder}/loans.csv", index=False)
            subprocess.run([python, "-c", FIT, folder], check=True)
            for name, code in PEERS.items():
                command = [python, "-W", "ignore", "-c", LOAD + code, folder]
                theirs = seconds_to_screen(browser, "/", ".js-plotly-plot .trace", command=command)
                show(name, f"{theirs:.1f} s", f"{theirs / ours:.1f}×")
