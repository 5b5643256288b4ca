"""The headers and values of check-up tables that need no mapping.

A header that may mean two things, such as "Smoking" (ever, or now?), is left for the study file to map.
"""

from cohortex import Column, column

_YES_OR_NO = {"有": True, "无": False, "1": True, "0": False}
# Years at the end of each stage, in China's system and most others.
_SCHOOLING = {
    0: ("文盲", "未上学", "未上过学", "illiterate", "no schooling"),
    6: ("小学", "小学及以下", "primary", "primary school"),
    9: ("初中", "junior high", "junior high school", "junior secondary"),
    12: ("高中", "中专", "高中/中专", "senior high", "senior high school", "high school", "senior secondary"),
    15: ("大专", "专科", "college"),
    16: ("本科", "大学", "university", "bachelor"),
    19: ("硕士", "研究生", "master"),
    22: ("博士", "doctorate"),
}
_STAGES = {stage: years for years, stages in _SCHOOLING.items() for stage in stages}
_CHOLESTEROL = ("total cholesterol", "cholesterol", "TC", "TCHO", "CHOL", "总胆固醇", "血清总胆固醇")


def _with_units(names: tuple[str, ...], *units: str) -> list[str]:
    return [f"{name} {unit}" for unit in (*units, "") for name in names]


def _number(names: tuple[str, ...], *units: str) -> Column:
    return column(*_with_units(names, *units))


def _condition(*names: str, yes: tuple[str, ...] = (), no: tuple[str, ...] = ()) -> Column:
    return column(*names, codes=_YES_OR_NO | dict.fromkeys(yes, True) | dict.fromkeys(no, False))


def _status(*names: str, yes: tuple[str, ...], no: tuple[str, ...]) -> Column:
    """Only words are read, since every form numbers a status in its own way."""
    return column(*names, codes=dict.fromkeys(yes, True) | dict.fromkeys(no, False))


PERSON = column(
    *("participant_id", "patient id", "person id", "subject id", "study id", "受试者编号", "患者编号", "档案号"),
    *("ID", "编号", "体检编号", "体检号"),
)
LEFT_PHOTOGRAPH = column(
    "left fundus", "left image", "left photo", "left photograph", "左眼照片", "左眼图像", "左眼图片"
)
RIGHT_PHOTOGRAPH = column(
    "right fundus", "right image", "right photo", "right photograph", "右眼照片", "右眼图像", "右眼图片"
)
EYES = {"left": ("left", "os", "l", "左眼", "左"), "right": ("right", "od", "r", "右眼", "右")}

# In each list, the first way that a table has is the one that is read.
KNOWN: dict[str, list[Column]] = {
    "participant_id": [PERSON],
    "visit_id": [column("visit", "visit number", "访视", "访视编号")],
    "date": [column("visit date", "exam date", "examination date", "checkup date", "体检日期", "检查日期", "日期")],
    "birth_date": [column("date of birth", "DOB", "出生日期")],
    "age": [_number(("age", "patient age", "年龄"), "years", "y", "岁")],
    "sex": [column("sex", "gender", "patient sex", "性别", codes={"男性": "male", "女性": "female"})],
    "site": [column("centre", "center", "hospital", "体检中心", "医院")],
    "education_years": [
        _number(("education years", "years of education", "years of schooling", "受教育年限", "教育年限"), "年"),
        column("education level", "education", "文化程度", "教育程度", "受教育程度", "学历", codes=_STAGES),
    ],
    "systolic_mmhg": [_number(("SBP", "systolic", "systolic BP", "systolic blood pressure", "收缩压"), "mmHg")],
    "diastolic_mmhg": [_number(("DBP", "diastolic", "diastolic BP", "diastolic blood pressure", "舒张压"), "mmHg")],
    "height_cm": [_number(("height", "身高"), "cm")],
    "weight_kg": [_number(("weight", "体重"), "kg")],
    "bmi": [_number(("BMI", "body mass index", "体重指数", "体质指数"), "kg/m2")],
    "cholesterol_mmol_l": [
        _number(_CHOLESTEROL, "mmol/L"),
        column(*(f"{name} mg/dL" for name in _CHOLESTEROL), unit="mg/dL"),
    ],
    "hba1c_percent": [column("HbA1c", "糖化血红蛋白")],
    "fasting_glucose_mmol_l": [_number(("fasting glucose", "FBG", "FPG", "空腹血糖"), "mmol/L")],
    "physically_inactive": [
        _condition("physical inactivity", "inactive", "缺乏运动", "缺乏体力活动", "体力活动不足"),
        _status(
            "physically active",
            "经常锻炼",
            "规律运动",
            yes=("0", "no", "n", "false", "f", "否", "无"),
            no=("1", "yes", "y", "true", "t", "是", "有"),
        ),
    ],
    "apoe_genotype": [column("APOE基因型")],
    "apoe4_carrier": [_condition("APOE e4 carrier", "APOE ε4 carrier", "APOE4携带")],
    "married": [
        _condition("married", "已婚"),
        _status(
            "marital status",
            "婚姻状况",
            yes=("married", "已婚"),
            no=("single", "unmarried", "never married", "divorced", "widowed", "未婚", "离异", "离婚", "丧偶"),
        ),
    ],
    "current_smoker": [
        _condition("current smoker", "current smoking", "目前吸烟", "现在吸烟"),
        _status(
            "smoking status",
            "吸烟状况",
            yes=("current", "吸烟"),
            no=("never", "former", "ex-smoker", "不吸烟", "从不", "已戒烟"),
        ),
    ],
    "drinks_weekly": [_condition("drinks weekly", "weekly drinking", "每周饮酒")],
    "cesd10": [column("CES-D 10")],
    "depressive_symptoms": [_condition("depressive symptoms", "抑郁症状")],
    "diabetes": [_condition("diabetes", "糖尿病", "糖尿病史")],
    "coronary_heart_disease": [_condition("coronary heart disease", "CHD", "冠心病", "冠心病史")],
    "cancer": [_condition("cancer", "癌症", "恶性肿瘤")],
    "stroke": [_condition("stroke", "脑卒中", "中风")],
    "copd": [_condition("COPD", "慢阻肺", "慢性阻塞性肺疾病")],
    "moca_basic": [column("MoCA-B", "MoCA-BC", "MoCA-B总分", "MoCA基础版")],
    "moca": [column("MoCA总分")],
    "mmse": [column("MMSE总分")],
    "ten_word_recall": [column("10 word recall", "十词回忆")],
    "animal_fluency": [column("animal naming", "动物流畅性")],
    "trails_a_s": [_number(("TMT-A", "连线测验A"), "s", "秒")],
    "trails_b_s": [_number(("TMT-B", "连线测验B"), "s", "秒")],
    "shape_trails_b_s": [_number(("STT-B", "形状连线测验B"), "s", "秒")],
    "image_path": [column("filename", "image", "image file", "photo", "photograph", "文件名", "眼底照片")],
    "eye": [column("eye", "laterality", "眼别", codes={word: eye for eye, words in EYES.items() for word in words})],
}
