"""Time OpenDSM's daily model, once it is warm, on a CSV file of time, power and temperature."""

import json
import logging
import sys

import pandas as pd
from opendsm import eemeter

from benchmarks.harness import seconds

logging.disable(logging.WARNING)
days = pd.read_csv(sys.argv[1])
frame = pd.DataFrame({"observed": days["power"], "temperature": 1.8 * days["temperature"] + 32})
frame.index = pd.DatetimeIndex(pd.to_datetime(days["time"], utc=True)).tz_convert(sys.argv[2])


def fit():
    data = eemeter.DailyBaselineData(frame, is_electricity_data=True)
    eemeter.DailyModel().fit(data, ignore_disqualification=True)


fit()
print(json.dumps(seconds(fit, 3)))
