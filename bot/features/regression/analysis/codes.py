"""The codes in a regression's Diagnosis: its cause kinds and its advice reasons."""

from enum import StrEnum, auto


class RegressionKind(StrEnum):
    # From the counts alone.
    REAL = auto()
    PROBABLY_REAL = auto()
    THIN_EVIDENCE = auto()
    MAYBE_CHANCE = auto()
    TOO_EARLY = auto()
    NOT_SHOWN = auto()
    FLAKIER = auto()
    IMPROVED = auto()
    NO_BASE = auto()
    NO_RUNS = auto()
    NO_COUNTS = auto()
    # From the runs.
    CONFIRMED_LATER = auto()
    ONE_ERROR = auto()
    ONLY_MASS_FAILURES = auto()
    MOSTLY_MASS_FAILURES = auto()
    NEW_JOBS = auto()
    JOB_MIX = auto()
    FIXED = auto()
    STOPPED_FAILING = auto()
    FAILING_AFTER_FIX = auto()
    SAME_ERROR_AFTER_FIX = auto()
    NEW_ERROR_AFTER_FIX = auto()
    # About a link.
    VIEW = auto()
    LINK_UNREAD = auto()


class RegressionStep(StrEnum):
    NOTHING_TO_FIX = auto()
    GIVE_COUNTS = auto()
    GIVE_BASE = auto()
    GIVE_ONE_TEST = auto()
    CHECK_TEST_RUNS = auto()
    CHECK_JOBS_RUN = auto()
    COMPARE_ERRORS = auto()
    FIND_FIRST_FAILURE = auto()
    COMPARE_VARIANTS = auto()
    WAIT_FOR_RUNS = auto()
    CHECK_FIRST_ATTEMPT = auto()
    COMPARE_BUGS = auto()
    COMPARE_BEFORE_FILING = auto()
    ASK_JOB_OWNERS = auto()
    TRIAGE_WHOLE_RUN = auto()
    COMPARE_JOBS = auto()
    CHECK_SUSPECTS = auto()
    TRY_REVERT = auto()
    COMPARE_RUNS = auto()
    READ_ERROR = auto()
    FILE_NEW_BUG = auto()
    COMPARE_WITH_BEFORE = auto()
    REOPEN_BUG = auto()
    CLOSE_BUG = auto()
    CLOSE_ANY_BUG = auto()
    WAIT_FOR_OTHERS = auto()
    WAIT_TO_CLOSE = auto()
