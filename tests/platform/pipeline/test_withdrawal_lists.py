"""Every id on a withdrawal list is removed from each cohort that holds it, or reported."""

import pytest

from cohortex import Adapter, SourceError
from cohortex.pipeline.check import check_cohort
from cohortex.pipeline.run import Watcher, running
from studies import table_cohort

LIST = 'withdrawn = "left.txt"\n'
PEOPLE = "participant_id,other_id,age\nK17,3,70\nK18,K17,71\n3,K18,72\n12,12,73\nK18*,5,74\n"
EVERYONE = {"K17", "K18", "3", "12", "K18*"}


def harmonised(study, listed):
    study.write("left.txt", listed)
    tables = study.read_table(PEOPLE, LIST)
    return EVERYONE - set(tables["participants"]["participant_id"]), " ".join(tables["notes"])


def run_cohorts(study):
    """Make the cohorts alone, and return what the run said."""
    told, watcher = [], Watcher()
    watcher.told = told.append
    with running(study.load(), watcher) as run:
        for key in (key for key in run.steps if key.startswith("cohorts/")):
            told += run.execute(key).summary.notes
    return " ".join(told)


def stored(study, cohort):
    """Return everyone in any snapshot of a cohort."""
    snapshots = [each for each in study.load().store.all_snapshots() if each.manifest.key == f"cohorts/{cohort}"]
    return {person for each in snapshots for person in each.read("participants")["participant_id"]}


@pytest.mark.parametrize(
    ("line", "person"),
    [
        *((line, "K17") for line in ("K17**", "- K17", "• K17.", "(K17)", "K17 rang in May", "K17: moved", "K17†")),
        *((line, "12") for line in ("12*", "12 # by letter", "12 (by letter)")),
        ("K18*", "K18*"),
    ],
)
def test_marks_and_remarks_beside_an_id_do_not_hide_it(study, line, person):
    gone, notes = harmonised(study, f"Participant ID\n# kept by the office\n{line}\n")
    assert gone == {person}
    assert "nobody" not in notes


@pytest.mark.parametrize("line", ["K17?", "#K17", "k17*", "3. K17", "3 May", "K17 and K18", "K17/K18", "see K17"])
def test_a_line_in_doubt_is_refused_by_its_number(study, line):
    with pytest.raises(SourceError, match=r"entry 2 of left\.txt") as refusal:
        harmonised(study, f"12\n{line}\n")
    assert "17" not in str(refusal.value)


def test_ids_of_nobody_are_counted_and_not_quoted(study):
    gone, notes = harmonised(study, "K99\nK17\nK98\n")
    assert gone == {"K17"}
    assert "2 ids of nobody in this download (entry 1, 3 of left.txt)" in notes
    assert "K9" not in notes


def test_a_list_counts_for_every_reading_of_its_download_and_for_no_stranger(study):
    for name in ("clinic.csv", "town.csv"):
        study.write(name, PEOPLE)
    again = '[cohorts.again]\nadapter = "table"\npath = "./clinic.csv"\ncolumns.age = []\n'
    carers = '[cohorts.carers]\nadapter = "table"\npath = "clinic.csv"\ncolumns.participant_id = "other_id"\n'
    study.write("left.txt", "")
    study.configure(table_cohort("clinic"), LIST, again, carers, table_cohort("town"))
    assert run_cohorts(study) == ""

    study.write("left.txt", "3*\n")
    said = run_cohorts(study)
    checked = {
        name: " ".join(each.message for each in check_cohort(study.load(), name, [])) for name in ("again", "town")
    }
    assert stored(study, "clinic") == stored(study, "again") == EVERYONE - {"3"}
    assert "3" in stored(study, "carers") & stored(study, "town")
    assert "list of clinic has 1 id also found in carers" in said
    assert "list of clinic has 1 id also found in town" in said
    assert "list of clinic has 1 id also found in town" in checked["town"]
    assert "left out as withdrawn" in checked["again"]


def test_an_id_that_ends_in_a_mark_never_removes_its_namesake(study):
    study.write("clinic.csv", PEOPLE)
    study.write("left.txt", "K18*\n")
    study.configure(table_cohort("clinic"), LIST)
    first = run_cohorts(study)
    assert run_cohorts(study) == first
    assert stored(study, "clinic") == EVERYONE - {"K18*"}


def test_an_old_snapshot_that_spells_the_id_in_another_way_is_pointed_out(study):
    study.write("clinic.csv", "participant_id,age\n41,70\n42,71\n")
    study.configure(table_cohort("clinic"))
    run_cohorts(study)
    study.write("clinic.csv", "participant_id,age\n041,70\n042,71\n")
    study.write("left.txt", "041\n")
    study.configure(table_cohort("clinic"), LIST)
    assert "1 id that stored snapshots spell in another way" in run_cohorts(study)


class Register(Adapter):
    """A cohort that sends its own lists, on which ids have a prefix."""

    name = "register"

    def withdrawal_lists(self):
        return sorted(self.path.glob("gone-*.txt"))

    def stored_id(self, written):
        return written.removeprefix("site9_")

    def read(self, reader):
        yield reader.open(self.path / "people.csv", "id").records({"participant_id": "id", "age": "age"})


def test_a_list_in_the_download_reaches_old_snapshots_in_the_cohorts_other_spelling(study):
    study.registry.adapters[Register.name] = Register
    study.write("raw/people.csv", "id,age\n71,70\n72,71\n")
    study.configure('[cohorts.c]\nadapter = "register"\npath = "raw"')
    run_cohorts(study)
    study.write("raw/gone-1.txt", "site9_72 (by letter)\n")
    run_cohorts(study)
    assert stored(study, "c") == {"71"}
