"""The calculator: one person's probability, as a page that works offline."""
