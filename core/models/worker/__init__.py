"""The code that runs beside a model. It needs only NumPy, pandas, joblib and the model's own libraries."""
