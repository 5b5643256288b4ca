"""How people leave ADNI: by death, or by withdrawing their consent."""

from datetime import date

import pytest

from studies import found

VISITS = """
    PHASE,PTID,RID,VISCODE,VISCODE2,EXAMDATE,DIAGNOSIS
    ADNI1,900_S_0001,1,bl,bl,2007-03-01,1
    ADNI2,900_S_0002,2,v03,bl,2012-10-02,1
    ADNI3,900_S_0003,3,bl,bl,2018-03-01,1
    ADNI3,900_S_0004,4,bl,bl,2018-03-01,1
    """


def read(study, tables, settings=""):
    for name, content in {"DXSUM": VISITS, **tables}.items():
        study.write(f"raw/{name}.csv", content)
    return study.harmonise(f'path = "raw"\n{settings}', adapter="adni")


def test_a_year_of_death_is_put_at_its_middle_but_after_the_last_visit(study):
    logs = {
        "RECADV": """
            PHASE,RID,VISCODE,VISDATE,AEHDEATH,AEHDTHDT
            ADNI1,1,m06,2007-09-01,0,-4
            ADNI1,1,m06,2007-09-01,0,-4
            ADNI1,1,m12,,1,2008
            ADNI1,1,m12,,1,
            ADNI2,2,v03,,1,2012.0
            """,
        "ADVERSE": "COLPROT,RID,VISCODE,SAEDEATH,AEHDTHDT\nADNI3,3,y1,NA,2020\nADNI3,4,y1,No,NA\n",
        "NEUROPATH": "RID,VISCODE,NPDODYR\n1,AUT,2008\n",
    }
    tables = read(study, logs)
    deaths = [date(2008, 7, 1), date(2012, 11, 16), date(2020, 7, 1), None]
    assert tables["participants"]["death_date"].to_list() == deaths
    assert tables["visits"]["visit_id"].to_list() == ["bl"] * 4
    assert found(tables) == []


def test_a_death_without_a_year_is_a_finding_under_the_codes_of_its_own_phase(study):
    logs = {
        "TREATDIS": "PHASE,RID,EXAMDATE,WDREASON\nADNI1,1,--/--/2008,1|2\nADNI2,2,--/--/2013,2:10\n",
        "STUDYSUM": "PHASE,RID,SDPRIMARY\nADNI3,3,13\nADNI3,4,Death\n",
    }
    tables = read(study, logs)
    assert tables["participants"]["death_date"].count() == 0
    assert sorted(found(tables, "participant_id", "reason")) == [("1", "undated death"), ("4", "undated death")]


def test_two_years_of_death_are_a_conflict(study):
    tables = read(study, {"RECADV": "PHASE,RID,AEHDEATH,AEHDTHDT\nADNI1,1,1,2008\nADNI1,1,1,2010\n"})
    assert tables["participants"]["death_date"].count() == 0
    assert set(found(tables, "variable", "reason")) == {("death_date", "conflict")}


@pytest.mark.parametrize(
    ("settings", "staying"), [("", ["1"]), ('columns.participant_id = "PTID"', ["900_S_0001", "900_S_0004"])]
)
def test_a_withdrawal_list_may_name_people_by_ptid(study, settings, staying):
    study.write("left.txt", "900_S_0002\n900_S_0003\n" + ("" if settings else "sub-ADNI900S0004\n"))
    tables = read(study, {}, f'withdrawn = "left.txt"\n{settings}')
    assert tables["participants"]["participant_id"].to_list() == staying
