"""From the records of a sweep to its tables, figures and page. No torch, no Ray."""
