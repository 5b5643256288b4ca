"""What the calculator's page shares with the command and with the report's maps."""

SECTION_TITLE = "Probability maps and calculator"
COLOUR_MAP = "RdBu_r"
RESEARCH_USE = "For research use only. This is not a medical device, and its result is not a diagnosis."
NORMS = {
    "mayo_extended": "Mayo, extended to all adults",
    "mayo": "Mayo (Stricker et al. 2021)",
    "age_bands": "Age bands (attributed to Schmidt 1996)",
}
RAVLT_WORDS = 75
