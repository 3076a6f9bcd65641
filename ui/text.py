"""Text on its way to a browser. Whatever a user's file holds stays text."""

import html
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

TERMS = {
    "log loss": (
        "The penalty for the probability given to what really happened. It is near 0 for a sure, right answer and grows"
        " without limit for a sure, wrong one."
    ),
    "accuracy": "The share of rows whose class is picked rightly. It ignores how sure the model was.",
    "squared error": "The miss, times itself. One large miss counts for more than many small ones.",
    "base rate": "A model that gives every row the same answer: how common each class is in this data.",
    "confident error": (
        "A row on which the model gave what really happened a chance of under 5% (less, with over ten classes)."
    ),
    "95% interval": (
        "The range of values that chance alone leaves plausible. If it holds zero, the difference may be luck."
    ),
    "baseline": "The model's average output over the reference rows, before anything is known about this case.",
    "shapley": (
        "A feature's fair share of the distance from the baseline: what it adds on average, over every order in which"
        " the features could become known."
    ),
    "log-odds": "A scale for probabilities on which 0 is 50%, +2.2 is 90% and −2.2 is 10%.",
    "points": "Percentage points: from 20% to 25% is 5 points.",
    "threshold": "A row is flagged if its probability is at least this.",
    "uncertainty": "The log loss of always predicting the base rate.",
    "discrimination": "How much of the loss the model removes by telling rows apart. More is better.",
    "miscalibration": "The loss that comes from probabilities that are too high or too low. Less is better.",
    "recalibrating": (
        "Correcting the probabilities without changing their order. Here each correction is tested on rows that it was"
        " not fitted on."
    ),
    "brier score": "The mean squared gap between the probability and the outcome. Lower is better.",
    "auc": (
        "The chance that a row with the outcome scores higher than a row without. 0.5 is a coin toss and 1 is perfect."
    ),
    "jeffreys p": "Near 0: the outcome happened more often than predicted. Near 1: less often.",
    "false positives": "Rows that were flagged but did not have the outcome.",
    "false negatives": "Rows that had the outcome but were not flagged.",
    "precision": "Of the flagged rows, the share that had the outcome.",
    "recall": "Of the rows with the outcome, the share that was flagged.",
    "f1": "One number that is high only if both precision and recall are.",
    "splits": "How often the model's trees ask about the feature.",
    "gain": "The feature's share of the improvement that the trees made in training.",
    "averaged out": "The prediction is averaged over the feature's values, as if it were unknown.",
    "shuffled": "Permutation importance: each row gets another row's value of the feature.",
    "black box": "Lossfall asks the model for predictions and does not look inside it.",
}
_TERM = re.compile(rf"\b({'|'.join(map(re.escape, TERMS))})s?\b", re.IGNORECASE | re.ASCII)
# Even escaped, Streamlit turns these into links, icons and arrows. An invisible joiner stops that.
_AFTER_ESCAPING = re.compile(r":(?=\S)|@|(?i:www)(?=\.)|[-<>~](?=[->=])")


def md(text: object) -> str:
    """For wherever Streamlit reads Markdown."""
    joined = _AFTER_ESCAPING.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def with_terms(text: str) -> str:
    """HTML in which the terms explain themselves on hover."""
    return _TERM.sub(
        lambda term: f'<abbr title="{html.escape(TERMS[term[1].lower()])}">{term[0]}</abbr>', html.escape(text)
    )


def paragraph(text: str, kind: str) -> str:
    return f'<p class="{kind}">{with_terms(text)}</p>'


def _cell_html(text: str) -> str:
    return re.sub(r"\([-+−\d][^()]* to [^()]*\)$", r"<small>\g<0></small>", html.escape(text))


def table_html(table: pd.DataFrame) -> str:
    """Columns of figures stand to the right, and columns of words to the left."""
    cells = table.astype(str).to_numpy()
    worded = [
        index == 0 or np.mean([text[:1].isalpha() or len(text) > 60 for text in column]) > 0.5
        for index, column in enumerate(cells.T)
    ]

    def row(tag: str, texts: Iterable[str]) -> str:
        opened = [f'<{tag} class="words">' if left else f"<{tag}>" for left in worded]
        return "<tr>" + "".join(f"{start}{text}</{tag}>" for start, text in zip(opened, texts)) + "</tr>\n"

    head = row("th", map(with_terms, table.columns))
    body = "".join(row("td", [with_terms(first), *map(_cell_html, rest)]) for first, *rest in cells)
    return f'<div class="figures"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
