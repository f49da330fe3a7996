"""The ledger as one self-contained HTML page."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from nilpy_fuzz.campaign.fuzzing.steering import pair_counts, reach, valid_pairs
from nilpy_fuzz.execution.target import Target
from nilpy_fuzz.ledger.history import Counts, read_coverage
from nilpy_fuzz.ledger.lifecycle import first_of, groups, ranked
from nilpy_fuzz.ledger.reach import read_reach
from nilpy_fuzz.ledger.store import Ledger, Record
from nilpy_fuzz.printable import printable
from nilpy_fuzz.report.hints import SUSPECTS_HEADING, describe_ending, likeliest, place_of
from nilpy_fuzz.report.reach import describe_shares
from nilpy_fuzz.report.terminal import BOUNDARY_ROWS, describe_others
from nilpy_fuzz.report.wording import actual_text, describe_levels, describe_original

_CHART_WIDTH, _CHART_HEIGHT = 600, 140
_LARGEST_PROCEDURES = 20


def _first_seen(record: Record) -> datetime | None:
    try:
        return datetime.fromisoformat(record.entry.first_seen).replace(tzinfo=None)
    except ValueError:
        return None


def _timeline(found: Sequence[Record]) -> dict[str, object]:
    times = sorted(filter(None, map(_first_seen, found)))
    if not times:
        return {}
    span = max((times[-1] - times[0]).total_seconds(), 1)
    steps = (
        f"H{(each - times[0]).total_seconds() / span * _CHART_WIDTH:.1f}"
        f"V{_CHART_HEIGHT * (1 - count / len(times)):.1f}"
        for count, each in enumerate(times, start=1)
    )
    ends = [f"{each:%Y-%m-%d %H:%M} UTC" for each in (times[0], times[-1])]
    return {
        "path": f"M0 {_CHART_HEIGHT}{''.join(steps)}H{_CHART_WIDTH}",
        "count": len(times),
        "ends": ends,
    }


def _map(cells: Counts, profile: str) -> dict[str, object]:
    counts, valid = pair_counts(cells), valid_pairs(profile)
    routes = list(dict.fromkeys(route for _, route in valid))
    shades = {pair: f"s{min(int(math.log2(2 * counts[pair] + 1)), 3)}" for pair in valid}
    rows = {
        operation: [
            (shades.get((operation, route), "na"), counts[operation, route]) for route in routes
        ]
        for operation in dict.fromkeys(operation for operation, _ in valid)
    }
    return {
        "routes": [route.removeprefix("route.") for route in routes],
        "rows": rows,
        "reach": reach(cells, profile),
    }


def _groups(records: Mapping[str, Record]) -> list[list[Record]]:
    """The members of each, led by the one that `list` shows."""
    members = groups(records)
    return [
        [
            records[row.id],
            *(records[name] for name in members[first_of(records, row.id)] if name != row.id),
        ]
        for row in ranked(records)
    ]


def render(ledger: Ledger, target: Target) -> str:
    records, executed = ledger.read(), read_reach(ledger.folder)
    environment = Environment(
        loader=PackageLoader("nilpy_fuzz.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "printable": printable,
        "actual": actual_text,
        "levels": describe_levels,
        "original": describe_original,
        "ending": describe_ending,
        "likeliest": likeliest,
        "place": place_of,
        "others": describe_others,
    }
    return environment.get_template("page.html.jinja").render(
        target=ledger.folder.name,
        records=[*records.values()],
        groups=_groups(records),
        boundary_rows=BOUNDARY_ROWS,
        suspects_heading=SUSPECTS_HEADING,
        timeline=_timeline([records[first] for first in groups(records)]),
        map=_map(read_coverage(ledger.folder), target.profile),
        executed=describe_shares(executed.shares(target.tracing)),
        never_run=executed.never_run(target.tracing)[:_LARGEST_PROCEDURES],
    )
