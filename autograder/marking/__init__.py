"""The site on which a team marks by hand."""
