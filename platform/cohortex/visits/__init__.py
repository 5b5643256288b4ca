"""The value of a variable at a visit, whether it is the person's, a selected record's or a formula's."""
