"""What people call the variables in their own tables. Order, case and the words in `tables.hints` do not matter.

Some of the short codes are those of A4, ABVIB, ADNI, AIBL, DOD-ADNI, JADNI, NACC, C-Surv and the NEURO Cohort, as
listed by AD-Mapper (Fraunhofer SCAI, CC BY 4.0; Wegner et al. 2024). Take none from its other cohorts, on which the
names are measured.
"""


def _names(**listed: str) -> dict[str, tuple[str, ...]]:
    return {variable: tuple(names.split(", ")) for variable, names in listed.items()}


def _condition(*names: str) -> str:
    """Give the ways to ask whether someone has, or has had, a condition."""
    return ", ".join(f"{name} {word}".strip() for name in names for word in ("", "history", "has", "had", "prior"))


def _pressure(phase: str, short: str) -> str:
    names = (short, phase, f"{phase} bp", f"{phase} pressure", f"{phase} blood pressure")
    return ", ".join(
        f"{word} {name}".strip() for name in names for word in ("", "mean", "average", "sitting", "seated")
    )


def _timed(letter: str) -> str:
    tests = ("trails", "trail", "tmt", "trail making")
    return ", ".join(f"{test} {letter}{word}" for test in tests for word in ("", " time", " completion time"))


SYNONYMS = _names(
    participant_id="id, subject, participant, subject id, patient id, record id, person id, donor id, study id, "
    "sub id, case id, research id, unique id, anonymous id, pseudonym, subject number, patient number, study number, "
    "participant number, case number, subject code, patient code, participant code, study code, id number, ptid, "
    "pid, usubjid, naccid, respondent id, respondent sequence number, 编号, 患者编号, 受试者编号",
    visit_id="visit, visit code, visit name, visit number, visit label, session, session id, wave, time point, "
    "viscode, visitnum, naccvnum, event name, redcap event name, study visit, assessment number, visite, 访视",
    date="visit date, exam date, assessment date, interview date, date seen, clinic date, appointment date, "
    "evaluation date, testing date, date tested, date assessed, consultation date, encounter date, clinic visit date, "
    "attendance date, dov, datum, untersuchungsdatum, besuchsdatum, date visite, fecha, fecha visita, 检查日期",
    birth_date="dob, birthday, birthdate, born, birth year, yob, birthyr, ptdob, ptdobyy, geburtsdatum, geburtsjahr, "
    "date naissance, fecha nacimiento, 出生日期",
    death_date="deceased date, date died, sterbedatum",
    dementia_date="dementia diagnosis date",
    age="visit age, exam age, assessment age, interview age, testing age, evaluation age, appointment age, "
    "screening age, clinic visit age, ptage, naccage, ageatass, alter, edad, eta, idade, leeftijd, 年龄",
    follow_up_years="years since baseline, years from baseline, years since first visit",
    sex="gender, birth sex, biological sex, sex assigned birth, sex id, sex code, gender code, m/f, male/female, "
    "sex/gender, ptgender, geschlecht, sexe, sexo, sesso, geslacht, 性别",
    education_years="years schooling, years school, years formal education, years full time education, "
    "education years completed, yoe, pteducat, eduyearsft, bildungsjahre, schuljahre, annees etudes, "
    "anos escolaridad, 受教育年限, 教育年限",
    handedness="dominant hand, hand dominance, hand preference, handed, pthand, handigkeit",
    site="centre, center, site id, site code, site name, study site, study centre, study center, clinic site, "
    "centre id, center id, clinic, hospital, zentrum",
    diagnosis="diag, diagnostic, clinical diagnosis, cognitive status, cognitive diagnosis, cognitive stage, "
    "consensus diagnosis, diagnostic group, diagnosis group, diagnostic category, syndrome diagnosis, "
    "visit diagnosis, working diagnosis, dxcurren, diagnose, diagnostico, diagnosi, 诊断",
    apoe_genotype="apoe, apoe haplotype, apoe type, apoe gen, apoe geno, apolipoprotein e, "
    "apolipoprotein e genotype, apoegn, naccapoe, apoe genotyp",
    apoe4_count="apoe4 alleles, apoe4 allele count, apoe4 copies, apoe4 dose, apoe4 dosage, number apoe4 alleles, "
    "e4 alleles, e4 count, e4 copies, e4 allele count, number e4 alleles, naccne4s",
    apoe4_carrier="e4 carrier, apoe4 carrier status, apoe4 positive, any e4, apoe carrier",
    amyloid_positive="amyloid status, amyloid positivity, amyloid pet status, amyloid pet positive, abeta status, "
    "abeta positive",
    centiloid="centiloids, amyloid centiloid, amyloid pet centiloid",
    suvr="amyloid suvr, amyloid pet suvr, pib suvr, av45 suvr, florbetapir suvr, petpibsuvr",
    pet_date="pet scan date, amyloid pet date",
    scan_id="mri id, mr id",
    scan_date="mri date, mr date, mri scan date",
    scan_age="mri age",
    scd="subjective cognitive decline",
    mmse="mini mental, mini mental state, mini mental state exam, mini mental status exam, folstein, mmst, mmscore, "
    "naccmmse, mmsetot, mmse总分",
    moca="montreal cognitive assessment, moca adjusted, moca education adjusted, moca corrected, moca总分",
    moca_raw="moca unadjusted, moca uncorrected",
    moca_basic="moca b",
    cdr_global="cdr, clinical dementia rating, global clinical dementia rating, cdr g, cdglobal, cdrglob",
    cdr_sum="cdrsb, cdr sb, cdr sob, cdr sum boxes, sum boxes, clinical dementia rating sum boxes, cdsob",
    ravlt_immediate="ravlt immediate recall, ravlt trials 1-5, ravlt 1-5, ravlt sum, ravlt total learning, "
    "avlt immediate, avlt immediate recall",
    ravlt_long_delay="ravlt delayed, ravlt delayed recall, ravlt delay, ravlt long delay recall, avlt delayed, "
    "avlt delayed recall",
    cvlt_immediate="cvlt immediate recall, cvlt trials 1-5, cvlt 1-5",
    cvlt_short_delay="cvlt short delay free recall, cvlt sdfr",
    cvlt_long_delay="cvlt long delay free recall, cvlt delayed recall, cvlt ldfr",
    cerad_immediate="cerad immediate recall, cerad word list learning, cerad word list immediate",
    cerad_delayed="cerad delayed recall, cerad word list delayed, cerad word list delayed recall",
    logical_memory_immediate="logical memory i, logical memory immediate recall, lm immediate, limmtotal",
    logical_memory_delayed="logical memory ii, logical memory delayed recall, lm delayed, ldeltotal",
    digit_span_forward="digit span forwards, digits forward, dspanfor, digif",
    digit_span_backward="digit span backwards, digits backward, dspanbac, digib",
    digit_symbol="dsst, digit symbol substitution, digit symbol coding",
    boston_naming="bnt, boston, bnttotal",
    clock_drawing="clock, cdt, clockscor",
    trails_a_s=f"{_timed('a')}, traascor",
    trails_b_s=f"{_timed('b')}, trabscor",
    animal_fluency="animals, animal naming, animals fluency, category fluency animals, semantic fluency animals, "
    "animal fluency 60s, animals 60s, animals 1 min, verbal fluency animals, catanimsc",
    vegetable_fluency="vegetables fluency, category fluency vegetables, catvegesc",
    systolic_mmhg=f"{_pressure('systolic', 'sbp')}, bp sys, sys bp, rr systolisch, rr sys, 收缩压",
    diastolic_mmhg=f"{_pressure('diastolic', 'dbp')}, bp dia, dia bp, bp dias, dias bp, rr diastolisch, rr dia, 舒张压",
    height_cm="height, body height, standing height, stature, ht, vsheight, grosse, korpergrosse, talla, 身高",
    weight_kg="weight, body weight, wt, vsweight, gewicht, poids, peso, 体重",
    bmi="body mass index, naccbmi, imc, 体重指数",
    waist_cm="waist, waist circumference",
    hip_cm="hip, hip circumference",
    cholesterol_mmol_l="cholesterol, chol, tchol, totchol, serum cholesterol, cholesterol level, gesamtcholesterin, "
    "cholesterin, colesterol, 总胆固醇",
    high_cholesterol="hypercholesterolaemia, hypercholesterolemia",
    hba1c_percent="hba1c, a1c, hemoglobin a1c, haemoglobin a1c, glycated hemoglobin, glycated haemoglobin, "
    "glycohemoglobin, 糖化血红蛋白",
    fasting_glucose_mmol_l="fasting glucose, fasting blood glucose, fasting plasma glucose, fasting blood sugar, "
    "fpg, fbg, 空腹血糖",
    diabetes=f"{_condition('diabetes', 'diabetes mellitus')}, diabetic, diabetes status, 糖尿病",
    coronary_heart_disease=_condition("coronary heart disease", "coronary artery disease", "chd", "ihd"),
    stroke=f"{_condition('stroke', 'cva')}, previous stroke, strokedx, cbstroke, schlaganfall",
    cancer=_condition("cancer"),
    physically_inactive="physical inactivity, inactive",
    ever_smoked="ever smoker, ever smoking",
    current_smoker="current smoking, smokes now, currently smoking, currently smokes",
    sleep_hours="sleep duration",
    grip_kg="grip strength, hand grip, hand grip strength",
    etiv="icv, tiv, intracranial volume, estimated intracranial volume",
)
"""Names that say which variable a column holds."""

LOOSE_NAMES = _names(
    participant_id="patient, person, rid, mrn, medical record number, hospital number, nhs number",
    date="visit, exam",
    education_years="education, schooling, bildung, escolaridad, scolarita",
    sex="male, female, is male, is female, sex male, sex female, gender male, gender female",
    apoe_genotype="apoe4, genotype",
    apoe4_count="apoe4, e4, apoe4 status",
    apoe4_carrier="apoe4, e4, apoe4 status",
    cdr_sum="cdr",
    ravlt_immediate="ravlt, avlt",
    cholesterol_mmol_l="tc",
    diabetes="dm",
    physically_inactive="physically active",
)
"""Names that may mean something else, so that the values must bear them out."""

TOPICS = _names(
    participant_id="sample, sample id, row, record number, number, code",
    diagnosis="group, class, status, clinical status, research group, stage, syndrome, primary diagnosis",
    apoe_genotype="apoe status",
    apoe4_carrier="apoe, apoe status",
    amyloid_positive="amyloid, amyloid pet, amyloid pet visual read, abeta",
    handedness="hand",
    physically_inactive="physical activity, activity level",
    married="marital status, marital, civil status, ptmarry, maristat",
    current_smoker="smoker, smoking, smoke, smoking status, smoker status, smoking history, tobacco, tobacco use",
    ever_smoked="smoker, smoking, smoke, smoking status, smoker status, smoking history, tobacco, tobacco use",
)
"""Names of a subject only. Words in the cells, such as "former", can say which variable it is, and 0 or 1 cannot."""

DOUBTFUL_NAMES = _names(
    age="age death, current age",
    date="diagnosis date, referral date",
    death_date="dod",
    diagnosis="final diagnosis, current diagnosis",
    education_years="education level, highest level education, highest education, educational attainment",
    animal_fluency="category fluency, semantic fluency",
    fasting_glucose_mmol_l="glucose, blood glucose",
    diabetes="type 2 diabetes, t2dm, t2d",
    follow_up_years="follow up time, follow up, time since baseline",
)
"""Names that no values can bear out."""

QUESTIONS = {
    "boston_naming": "that it is the version of 30 items",
    "clock_drawing": "that it is scored from 0 to 5, with 5 the best",
    "digit_span_forward": "that it counts correct trials, out of 12",
    "digit_span_backward": "that it counts correct trials, out of 12",
    "digit_symbol": "that it is the WAIS-R's. The WAIS-III's is digit_symbol_wais3",
    "fluid_intelligence": "that it is UK Biobank's test",
    "reaction_time_ms": "that it is UK Biobank's test",
    "neuroticism": "that it is the scale of 12 items",
    "suvr": "that the tracer is one for amyloid",
}
"""What to check of the variables whose usual names also stand for other instruments."""
