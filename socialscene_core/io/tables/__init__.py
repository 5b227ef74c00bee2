"""CSV tables of people, groups and roles, and labelled data sets."""
