"""The Jinja templates, installed as sql_outliers.templates."""
