"""The analyst's notes and settings, and where they are kept."""
