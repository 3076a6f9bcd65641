"""Reading tables, and matching their columns and labels to a model."""
