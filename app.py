"""The dashboard's entry: `streamlit run app.py`."""

from ui import frame

frame.run()
