"""Results to tables, figures and the page."""
