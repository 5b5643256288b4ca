from cohortex.cli import main

main(prog_name="cohortex")
