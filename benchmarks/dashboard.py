"""Every page in a real browser, and every command, on synthetic tables with two boosted models."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
from inputs import show, synthetic
from lightgbm import LGBMClassifier
from xgboost import XGBClassifier

from tests.browser import LOSSFALL, Server, Tab, chromium

SIZES = ["1000x30", "100000x30", "1000000x30", "10000x1000"]
PAGES = ["Compare", "Calibration", "Threshold", "Weak spots", "Largest losses", "Case", "Groups", "Drivers"]
PAGES += ["Review and report", "Walkthrough", "How it works"]
WINDOW = {"width": 1440, "height": 900}


def files(folder, size, seed=11):
    rows, columns = map(int, size.split("x"))
    paths = [folder / f"{size}-{seed}{end}" for end in (".csv", "-a.joblib", "-b.joblib")]
    if not paths[-1].exists():
        table, labels = synthetic(rows + 10_000, columns, seed)
        pyarrow.csv.write_csv(pa.table(table[:rows].assign(label=labels[:rows])), paths[0])
        for path, model in zip(paths[1:], (XGBClassifier(n_estimators=100, max_depth=6), LGBMClassifier(verbose=-1))):
            joblib.dump(model.fit(table[rows:], labels[rows:]), path)
    return paths


def gigabytes(server):
    """The server and its workers, with shared pages counted once."""
    parent = psutil.Process(server.process.pid)
    return sum(each.memory_full_info().pss for each in [parent, *parent.children(recursive=True)]) / 1024**3


def upload(tab, paths):
    start = time.time()
    for label, path in zip(("Table", "Model A", "Model B"), paths):
        tab.uploader(label).set_input_files(path)
    tab.page.wait_for_function("/B's log loss|A's log loss/.test(document.querySelector('.answer')?.textContent)")
    return time.time() - start


WATCH = """
for (const kind of ['pointerup', 'keydown'])
    addEventListener(kind, () => { window.acted = Date.now(); window.answered = 0; }, true);
let shown;
new MutationObserver(() => {
    const text = document.querySelector('.answer')?.textContent;
    if (text && text != shown) { shown = text; window.answered ||= Date.now(); }
}).observe(document.body, {subtree: true, childList: true, characterData: true});
"""


def clicks(tab, reading_seconds):
    """Two times from the browser's own event: to the page's new answer, and to the end, with every chart drawn."""
    tab.page.evaluate(WATCH)

    def timed(action, *arguments):
        time.sleep(reading_seconds)
        action(*arguments)
        acted, answered = (tab.page.evaluate(f"window.{name}") / 1000 for name in ("acted", "answered"))
        return ((answered - acted,) if answered else ()) + (tab.ended - acted,)

    for page in PAGES:
        yield f"{page}, first visit", timed(tab.go, page)
    yield "Change of page, slowest later visit", np.max([timed(tab.go, page) for page in PAGES], axis=0)
    tab.go("Largest losses")
    yield "Click on a row", max(timed(lambda row: tab.click_row(row) or tab.settle(), row) for row in (2, 4))
    yield "Sort", timed(tab.choose, "Rank by", "B − A")
    yield "Filter", timed(tab.choose, "Error type", "False positives")
    tab.go("Threshold")
    yield "Threshold", timed(tab.type, "Threshold, %", "30")
    tab.go("Review and report")
    yield "Write the report", timed(tab.press, "Write the report")


def browse(browser, paths, reloads, reading_seconds):
    with tempfile.TemporaryDirectory() as home, Server(LOSSFALL_HOME=home) as server:
        tab = Tab(browser.new_context(viewport=WINDOW), server.url).settle()
        time.sleep(4)  # the user looks for the files
        found = {"Upload to verdict": f"{upload(tab, paths):.1f} s"}
        tab.settle()
        found |= {name: " / ".join(map("{:.1f}".format, times)) + " s" for name, times in clicks(tab, reading_seconds)}
        found["Memory, workers included"] = f"{gigabytes(server):.2f} GB"
        tab.go("Compare")
        for _ in range(reloads):
            tab.page.reload()
            tab.shows("rows, scored")
        found[f"Memory after {reloads} reloads"] = f"{gigabytes(server):.2f} GB"
        tab.page.context.close()
    return found


def commands(paths, folder):
    report, found = folder / "report.html", {}
    for name, arguments in {
        "compare": ["compare", *paths],
        "losses": ["losses", *paths, "--out", folder / "out.parquet"],
        "explain --row": ["explain", *paths[:2], "--row", "1", "--out", folder / "out.csv"],
        "explain, every row": ["explain", *paths[:2], "--out", folder / "out.parquet"],
        "report": ["report", *paths, "--out", report],
        "verify": ["verify", report, *paths],
    }.items():
        start = time.time()
        subprocess.run([*LOSSFALL, *arguments], check=True, capture_output=True)
        found[f"`lossfall {name}`"] = f"{time.time() - start:.1f} s"
    return found | {"Size of the report": f"{report.stat().st_size / 1e6:.1f} MB"}


def five_visitors(folder):
    """Each has files of their own, and must see the verdict that the command line gives for them."""
    jobs = [files(folder, "20000x30", seed) for seed in range(5)]
    verdicts = [json.loads(subprocess.check_output([*LOSSFALL, "compare", *job, "--json"]))["verdict"] for job in jobs]

    def visit(job, verdict):
        with chromium() as browser:
            tab = Tab(browser.new_context(viewport=WINDOW), server.url).settle()
            upload(tab, job)
            for page in PAGES:
                assert not tab.go(page).page.get_by_test_id("stAlert").count(), page
            tab.go("Case").shows("✓")
            tab.go("Compare").shows(verdict)

    with tempfile.TemporaryDirectory() as home, Server(LOSSFALL_HOME=home) as server, ThreadPoolExecutor(5) as pool:
        start = time.time()
        list(pool.map(visit, jobs, verdicts))
        print(f"Five visitors at once, every page: right verdicts and no errors, in {time.time() - start:.0f} s")


if __name__ == "__main__":
    parts = ["pages", "commands", "visitors"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="ROWSxCOLUMNS")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--reloads", type=int, default=50)
    parser.add_argument("--reading", type=float, default=1.0, help="seconds between clicks")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "lossfall-benchmark"))
    options = parser.parse_args()
    os.makedirs(options.folder, exist_ok=True)
    results = {size: {} for size in options.sizes}
    for size, found in results.items():
        paths = files(options.folder, size)
        if "commands" in options.parts:
            found |= commands(paths, options.folder)
        if "pages" in options.parts:
            with chromium() as browser:
                found |= browse(browser, paths, options.reloads, options.reading)
    show("Rows × columns", *results)
    for name in found:
        show(name, *(each[name] for each in results.values()))
    if "visitors" in options.parts:
        five_visitors(options.folder)
