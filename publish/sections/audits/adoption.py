"""A survey's counts as shares, for the page, the API and the terminal alike."""

from collections import Counter
from typing import Any

from publish.figures.estimates import wilson
from scoring.audit.findings import Result, result_of
from scoring.audit.shapes import PROBES
from storage.audits import Survey
from storage.results import iso


def survey_report(survey: Survey) -> dict[str, Any]:
    return {
        "started_at": iso(survey.started_at),
        "finished_at": iso(survey.finished_at),
        "snapshot_date": survey.snapshot_date and survey.snapshot_date.isoformat(),
        "population": survey.population,
        "sample_size": survey.sample_size,
        "probes": {
            probe.name: _adoption(Counter(survey.tally.get(probe.name)), survey) for probe in PROBES
        },
    }


def _adoption(reasons: Counter[str], survey: Survey) -> dict[str, Any]:
    counts = {
        result.value: sum(hosts for reason, hosts in reasons.items() if result_of(reason) is result)
        for result in Result
    }
    settled = counts[Result.FOUND] + counts[Result.ABSENT]
    share = wilson(counts[Result.FOUND], settled, survey.population)
    return {**counts, "share": share and share.as_json(), "reasons": dict(reasons.most_common())}
