"""Reads cases as JSON from standard input, and prints the times that python-dateutil gives for each."""

import datetime
import itertools
import json
import sys

from dateutil import rrule


def expand(case):
    # dateutil searches until MAXYEAR, which is slow for a rule that never matches.
    datetime.MAXYEAR = case["LastYear"]
    try:
        times = list(itertools.islice(rrule.rrulestr(case["Text"], forceset=True), case["Most"]))
    except ValueError as error:
        if "empty" not in str(error):
            raise
        # dateutil refuses some rules that never match, which leaves the added dates.
        dates = "\n".join(line for line in case["Text"].split("\n") if not line.startswith("RRULE"))
        times = list(rrule.rrulestr(dates, forceset=True))
    return [t.strftime("%Y%m%dT%H%M%S") for t in times if t.year <= case["LastYear"]]


json.dump([expand(case) for case in json.load(sys.stdin)], sys.stdout)
