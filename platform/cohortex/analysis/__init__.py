"""What an analysis is given, what it gives back, and how its rows reach a report.

Evaluated (people) -> Analysis.run -> rows -> store -> disclosure control -> Results -> Analysis.section
"""
