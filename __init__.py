"""Importing `lossfall` makes `core` importable, as Streamlit does for `app.py`, so the core has one name only."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
