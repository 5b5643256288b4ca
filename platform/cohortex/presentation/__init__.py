"""How results are put before people: number formats, the blocks of a report, spreadsheets and the terminal."""
