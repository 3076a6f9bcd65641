"""What users see: the dashboard's parts, the report and the commands."""
