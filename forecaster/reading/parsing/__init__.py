"""From the text of headers and cells to names, numbers and times."""
