"""An assessment can be cached: it decodes to what was encoded, and gives the same reply."""

import msgspec
import pytest

from bot.cluster.analysis.assessment import ClusterAssessment, assess
from bot.cluster.text import _observed
from bot.messages.cluster import assessment_report
from bot.model.report import Subject
from tests.cluster.samples import TEST, etcd_slow, passing, ran, written
from tests.cluster.test_diagnoses import TEXTS
from tests.cluster.test_pods import COMPLAINT, deleted, table

STATE = """kind: ClusterOperator
metadata: {name: dns}
status:
  conditions: [{type: Available, status: "False", message: no pods}]
"""
ALL_TEXTS = TEXTS | {"surge": "\n".join([COMPLAINT, table(100), deleted(100.5)]), "state": STATE}


@pytest.mark.parametrize("name", ALL_TEXTS)
def test_an_assessment_survives_json(name):
    found = assess(_observed(ALL_TEXTS[name], in_full=True))
    again = msgspec.json.decode(msgspec.json.encode(found), type=ClusterAssessment)
    assert found.conclusions
    assert again == found
    assert assessment_report(again, Subject()) == assessment_report(found, Subject())


def test_an_outage_does_not_keep_every_line_of_its_event():
    slow = [etcd_slow(1000 + second, member) for second in range(50) for member in range(20)]
    found = assess(_observed(written([*passing(), ran(TEST, 1000), *slow]), in_full=True))
    assert found.lead.rule == "overlap"
    assert len(msgspec.json.encode(found)) < 10_000
