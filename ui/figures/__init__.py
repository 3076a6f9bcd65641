"""Plotly figures. Each is a pure function of a result, so a page and the report draw the same one."""
