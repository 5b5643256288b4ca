"""Errors that a user can put right. Their messages name the file or setting and the fix, and never a participant."""


class CohortexError(Exception):
    """Base class. The command line shows the message alone, with no traceback."""


class StudyError(CohortexError):
    """The study file is missing or wrong."""


class SourceError(CohortexError):
    """A cohort's files cannot be read as they are."""


class ModelError(CohortexError):
    """A model cannot be trained or applied."""


class StoreError(CohortexError):
    """The store is absent, damaged or from a newer release."""


class ClusterError(CohortexError):
    """The cluster cannot do the work."""


class PluginError(CohortexError):
    """A plugin cannot be loaded or broke its contract."""
