"""Ways to look at a store: the contact sheet and the HTML report."""
