"""The inputs of published risk scores, as UK Biobank, NACC and ADNI hold them."""

import pytest

from studies import found


def read(study, adapter, settings="", **files):
    for name, content in files.items():
        study.write(f"raw/{name}.csv", content)
    return study.harmonise(f'path = "raw"\n{settings}', adapter=adapter)


def values(tables, name):
    return tables["visits"][name].to_list()


VISITS = "eid,p53_i0,p53_i2\n11,2008-05-01,2016-05-01\n12,2008-05-01,2016-05-01\n13,2008-05-01,\n14,2008-05-01,\n"
REPORTS = "eid,p20002_i0_a0,p20002_i2_a0\n11,,\n12,,\n13,,\n14,1223,\n"
RECORDS = "eid,p130708\n11,2008-05-01\n12,2008-05-02\n13,1900-01-01\n14,2020-01-01\n"


@pytest.mark.parametrize("are_apart", [False, True])
def test_a_record_counts_from_its_date_onwards(study, are_apart):
    files = {"visits": VISITS, "reports": REPORTS, "records": RECORDS}
    if not are_apart:
        lines = zip(*(text.splitlines() for text in files.values()), strict=True)
        files = {"export": "".join(f"{a},{b.partition(',')[2]},{c.partition(',')[2]}\n" for a, b, c in lines)}
    tables = read(study, "ukb", **files)
    assert tables["visits"].select("participant_id", "visit_id", "diabetes").rows() == [
        *[("11", "0", True), ("11", "2", True), ("12", "0", False), ("12", "2", True)],
        *[("13", "0", False), ("14", "0", True)],
    ]
    assert found(tables) == []


def test_answers_are_found_as_codes_or_labels_however_they_are_listed(study):
    export = """
        eid,p21003_i0,p6150_i0,p20107_i0,p20110_i0,p2443_i0,p4041_i0,p709_i0,p22189
        11,60,"[1,4]","[10,-27]",-11,1,,1,-1
        12,60,Stroke|High blood pressure,None of the above (group 1),Alzheimer's disease/dementia|Lung cancer,Yes,Yes,2,-3
        13,60,-7,11|-17,1|-21,0,,-1,0.8
        14,60,-3,-11|-27,-17,-1,,Prefer not to answer,
    """
    tables = read(study, "ukb", export=export.rstrip(" "))
    assert values(tables, "hypertension") == [True, True, False, None]
    assert values(tables, "stroke") == [False, True, False, None]
    assert values(tables, "parental_dementia") == [True, True, False, None]
    assert values(tables, "diabetes") == [True, False, False, None]
    assert values(tables, "lives_alone") == [True, False, None, None]
    assert tables["participants"]["townsend_index"].to_list() == [-1, -3, 0.8, None]
    assert "depression" not in tables["visits"]


def test_an_illness_must_match_whole_and_the_users_own_line_wins(study):
    export = "eid,20002-0.0,20002-0.1\n11,gestational hypertension/pre-eclampsia,1081\n12,11065,hypertension\n"
    tables = read(study, "ukb", "[cohorts.c.columns]\nstroke = { value = false }", export=export)
    assert tables["visits"].select("hypertension", "stroke").rows() == [(False, False), (True, False)]


def test_nacc(study):
    uds = """
        NACCID,NACCVNUM,VISITDATE,DIABETES,DIABET,HYPERTEN,CBSTROKE,DEP2YRS,NACCGDS,NACCMOM,NACCDAD,NACCLIVS,TOBAC30,BILLS,TAXES
        NACC000001,1,2012-03-04,2,-4,1,2,1,5,9,1,1,1,8,2
        NACC000002,1,2012-03-04,-4,0,0,0,0,4,0,0,4,0,1,8
        NACC000003,1,2012-03-04,9,-4,9,-4,9,88,0,9,9,9,8,9
    """
    tables = read(study, "nacc", investigator_nacc72=uds.rstrip(" "))
    names = ("diabetes", "hypertension", "stroke", "depression", "depressive_symptoms", "parental_dementia", "lives_alone", "current_smoker", "needs_help_money_or_medication")  # fmt: skip
    assert tables["visits"].select(names).rows() == [(True,) * 9, (False,) * 9, (None,) * 9]
    assert found(tables) == []


def test_adni(study):
    def table(columns, *rows):
        lines = [f"ADNI2,{rid},bl,bl,2012-03-04,{row}\n" for rid, row in enumerate(rows, start=1)]
        return f"PHASE,RID,VISCODE,VISCODE2,EXAMDATE,{columns}\n" + "".join(lines)

    tables = read(
        study,
        "adni",
        DXSUM=table("DIAGNOSIS", 1, 1, 1),
        MODHACH=table("HMHYPERT,HMSTROKE", "1,2", "0,0", "-4,-1"),
        GDSCALE=table("GDTOTAL", 5, 4, -1),
        FAQ=table("FAQFINAN", 4, 3, -1),
        FHQ=table("FHQMOM,FHQDAD", "2,1", "0,0", "0,2"),
    )
    names = ("hypertension", "stroke", "depressive_symptoms", "needs_help_money_or_medication", "parental_dementia")
    assert tables["visits"].select(names).rows() == [(True,) * 5, (False,) * 5, (None,) * 5]
    assert found(tables) == []
