"""The public names of `cohortex`."""

from cohortex.analysis.contract import Analysis, Answer, Headline, Question
from cohortex.analysis.drawing import GREY, LINES, PAGE_INCHES, colour, draw_band, draw_points, name_panel, panels
from cohortex.analysis.evaluated import EVERYONE, Evaluated, FollowUp, Source
from cohortex.analysis.forest import ForestRow, forest_plot
from cohortex.analysis.pooling import Pooling, PoolingScale
from cohortex.analysis.results import Points, Results, Scope, StoredRow, metrics_table
from cohortex.analysis.rows import (
    Caution,
    Curve,
    Detail,
    Effect,
    Headcount,
    Method,
    Metric,
    NotAssessed,
    Record,
    ResultTable,
    Row,
)
from cohortex.analysis.settings import PriorSettings, VariableName
from cohortex.analysis.table_one import CHARACTERISTICS, USUAL_CHARACTERISTICS, describe, description_table
from cohortex.analysis.threshold_counts import threshold_counts
from cohortex.bundled_model import load_bundle
from cohortex.dictionary import Outcome, RecordKind, Variable
from cohortex.dictionary.brain import BRAIN_FEATURES, CORTICAL_REGIONS
from cohortex.dictionary.freesurfer_names import FREESURFER_NAMES
from cohortex.dictionary.names import dictionary_of, known_variable
from cohortex.dictionary.output import Output
from cohortex.dictionary.variable import Family
from cohortex.disclosure.control import WITHHELD, Shown
from cohortex.disclosure.groups import Priority
from cohortex.drafting.folder import draft_tables, tables_in
from cohortex.errors import CohortexError, ModelError, PluginError, SourceError, StoreError, StudyError
from cohortex.evaluation.groupings import banded, labelled
from cohortex.explanation.person import Explanation
from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.brain_columns import BrainColumns
from cohortex.harmonise.download import Download
from cohortex.harmonise.folders import walk_folders
from cohortex.harmonise.layout import Layout
from cohortex.harmonise.missing_codes import MissingCodes
from cohortex.harmonise.partial_dates import approximate_date
from cohortex.harmonise.recall_norms import RecallNorms
from cohortex.harmonise.stacks import StackedTable, open_stack
from cohortex.hookspecs import hookimpl
from cohortex.options import format_option, seed_option, study_option
from cohortex.parallel.limits import thread_count
from cohortex.parallel.mapping import parallel_map
from cohortex.parallel.tasks import report_progress
from cohortex.parallel.threads import thread_map
from cohortex.pipeline.study import Study
from cohortex.presentation.formatting import (
    DASH,
    FEWEST_PEOPLE,
    MINUS,
    brief,
    capitalised,
    decimals_for,
    fixed,
    in_words,
    interval,
    listed,
    p_value,
    spelt,
)
from cohortex.presentation.labels import Labels
from cohortex.presentation.output import show
from cohortex.presentation.sections import (
    COLOURS,
    Attachment,
    Block,
    Bullets,
    Cell,
    DataTable,
    Evidence,
    Heading,
    Note,
    Picture,
    Section,
)
from cohortex.reports.unaudited import count_and_share, describe_groups, masked
from cohortex.scoring.arrays import load_arrays, save_arrays
from cohortex.scoring.card import Card
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.normative import NormativeScorer
from cohortex.scoring.predictors import PredictorScorer
from cohortex.scoring.privacy import rounded_range
from cohortex.scoring.sample import Eligibility, Formula, Reference, Sample, is_condition
from cohortex.scoring.scorer import Scorer, Training
from cohortex.scoring.sklearn_scorer import SklearnScorer
from cohortex.scoring.trained import TrainedModel
from cohortex.settings import OneOrMore, Settings, StudyPath
from cohortex.simulation import Population
from cohortex.store.database import connect
from cohortex.store.files import file_digest, remembered_digest, replacing
from cohortex.tables.column import Column, ColumnSpec, column
from cohortex.tables.files import find_tables
from cohortex.tables.findings import findings
from cohortex.tables.inventory import TableFound
from cohortex.tables.mapping import Columns
from cohortex.tables.names import Header, plain
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.tables.table import Table
from cohortex.visits.derived import sources_of
from cohortex.visits.formula import compile_formula
from cohortex.wording import counted, in_years, preview

__all__ = [
    "BRAIN_FEATURES",
    "CHARACTERISTICS",
    "COLOURS",
    "CORTICAL_REGIONS",
    "DASH",
    "EVERYONE",
    "FEWEST_PEOPLE",
    "FREESURFER_NAMES",
    "GREY",
    "LINES",
    "MINUS",
    "PAGE_INCHES",
    "USUAL_CHARACTERISTICS",
    "WITHHELD",
    "Adapter",
    "Analysis",
    "Answer",
    "Attachment",
    "Block",
    "BrainColumns",
    "Bullets",
    "Card",
    "Caution",
    "Cell",
    "CohortexError",
    "Column",
    "ColumnSpec",
    "Columns",
    "Curve",
    "DataTable",
    "Detail",
    "Download",
    "Effect",
    "Eligibility",
    "Evaluated",
    "Evaluation",
    "Evidence",
    "Explanation",
    "Family",
    "FollowUp",
    "ForestRow",
    "Formula",
    "Headcount",
    "Header",
    "Heading",
    "Headline",
    "Labels",
    "Layout",
    "Method",
    "Metric",
    "MissingCodes",
    "ModelError",
    "NormativeScorer",
    "NotAssessed",
    "Note",
    "OneOrMore",
    "Outcome",
    "Output",
    "Picture",
    "PluginError",
    "Points",
    "Pooling",
    "PoolingScale",
    "Population",
    "PredictorScorer",
    "PriorSettings",
    "Priority",
    "Question",
    "Reader",
    "RecallNorms",
    "Record",
    "RecordKind",
    "Records",
    "Reference",
    "ResultTable",
    "Results",
    "Row",
    "Sample",
    "Scope",
    "Scorer",
    "Section",
    "Settings",
    "Shown",
    "SklearnScorer",
    "Source",
    "SourceError",
    "StackedTable",
    "StoreError",
    "StoredRow",
    "Study",
    "StudyError",
    "StudyPath",
    "Table",
    "TableFound",
    "TrainedModel",
    "Training",
    "Variable",
    "VariableName",
    "approximate_date",
    "banded",
    "brief",
    "capitalised",
    "colour",
    "column",
    "compile_formula",
    "connect",
    "count_and_share",
    "counted",
    "decimals_for",
    "describe",
    "describe_groups",
    "description_table",
    "dictionary_of",
    "draft_tables",
    "draw_band",
    "draw_points",
    "file_digest",
    "find_tables",
    "findings",
    "fixed",
    "forest_plot",
    "format_option",
    "hookimpl",
    "in_words",
    "in_years",
    "interval",
    "is_condition",
    "known_variable",
    "labelled",
    "listed",
    "load_arrays",
    "load_bundle",
    "masked",
    "metrics_table",
    "name_panel",
    "open_stack",
    "p_value",
    "panels",
    "parallel_map",
    "plain",
    "preview",
    "remembered_digest",
    "replacing",
    "report_progress",
    "rounded_range",
    "save_arrays",
    "seed_option",
    "show",
    "sources_of",
    "spelt",
    "study_option",
    "tables_in",
    "thread_count",
    "thread_map",
    "threshold_counts",
    "walk_folders",
]
