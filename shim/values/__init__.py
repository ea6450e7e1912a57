"""Numbers, dates, missing values and names, and how a message shows them."""
