"""The checks. Each takes a study of one task and seat, and gives a finding."""
