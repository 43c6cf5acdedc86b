"""The rule checks on arrays: faults are withheld, and real demand is not."""

import numpy as np
import pytest

from forecaster.maths.faults import Traits, find_faults

FAULTS = {
    "stuck": ("stuck", lambda values, rng: values[0]),
    "zeros": ("dropout", lambda values, rng: 0),
    "jitter": ("dead", lambda values, rng: rng.normal(0, 1, len(values))),
    "-999": ("sentinel", lambda values, rng: -999),
    "65535": ("sentinel", lambda values, rng: 65535),
    "1e30": ("impossible", lambda values, rng: 1e30),
    "x1000": ("unit", lambda values, rng: values * 1000),
    "/1000": ("unit", lambda values, rng: values / 1000),
    "x3.6": ("unit", lambda values, rng: values * 3.6),
}


def all_of(rows):
    return list(range(rows.start, rows.stop))


@pytest.mark.parametrize("step", [300, 3600, 86400])
def test_clean_demand_has_no_findings(simulate, step):
    site = simulate(step=step)
    assert site.faults() == site.faults(site.temperature, kind="state") == site.faults(site.temperature) == []


@pytest.mark.parametrize(("step", "days"), [(900, 0.25), (3600, 1), (3600, 14), (86400, 6)])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_withheld_exactly_and_named_once(simulate, name, step, days):
    site = simulate(step=step)
    check, corrupt = FAULTS[name]
    rows = site.rows(50.4, days)
    site.heat[rows] = corrupt(site.heat[rows], site.rng)
    assert site.withheld() == all_of(rows)
    assert [one.check for one in site.faults()] == [check]


@pytest.mark.parametrize("factor", [0.2, 3, 1000])
@pytest.mark.parametrize("length", [1, 3])
def test_spikes(site, factor, length):
    site.heat[1000 : 1000 + length] *= factor
    assert site.withheld() == list(range(1000, 1000 + length))


def test_frequent_spikes_do_not_hide_each_other(site):
    rows = sorted(site.rng.choice(np.arange(100, len(site.heat) - 1, 5), 30, replace=False))
    site.heat[rows] *= site.rng.uniform(4, 10, 30)
    assert site.withheld() == rows


@pytest.mark.parametrize("name", ["zeros", "jitter", "x1000", "/1000", "x3.6"])
def test_the_stretch_between_two_faults_is_kept(site, name):
    for rows in (site.rows(40, 12), site.rows(60, 3)):
        site.heat[rows] = FAULTS[name][1](site.heat[rows], site.rng)
    assert set(all_of(site.rows(40, 12))) <= set(site.withheld())
    assert not set(all_of(site.rows(52, 8))) & set(site.withheld())


@pytest.mark.parametrize("name", ["zeros", "jitter", "x1000", "x3.6"])
@pytest.mark.parametrize("days", [0.25, 40])
def test_a_change_with_no_end_in_sight_is_only_flagged(site, name, days):
    rows = site.rows(120 - days, days)
    site.heat[rows] = FAULTS[name][1](site.heat[rows], site.rng)
    (found,) = site.faults()
    assert (found.severity, found.start) == ("warning", site.time[rows.start])


def test_a_meter_stuck_for_months_is_withheld_throughout(site):
    rows = site.rows(30.5, 89.5)
    site.heat[rows] = site.heat[rows.start]
    assert site.withheld() == all_of(rows)
    assert site.faults()[0].ongoing


def cold_snap(site):
    return site.heat * (1 + 1.5 * np.exp(-(((np.arange(2880) - 1500) / 40) ** 2)))


def scaled(day, days, factor):
    def change(site):
        site.heat[site.rows(day, days)] *= factor
        return site.heat

    return change


def closed_for_christmas(site):
    site.heat[site.rows(50, 10)] = site.rng.normal(65, 1, 240)
    return site.heat


def whole_units_and_a_closure(site):
    values = np.round(site.heat / 60)
    values[site.rows(50, 10)] = 2
    return values


def standby(site):
    site.heat[site.rows(40, 60)] = 20.5
    return site.heat


def on_sundays(site):
    return np.where(np.arange(2880) // 24 % 7 == 6, 0, site.heat)


def weekly_boiler_test(site):
    return np.where(np.arange(2880) % 168 == 34, 4 * site.heat, site.heat)


def sun(site):
    clouds = site.rng.uniform(0.1, 1, 120).repeat(24)
    return np.maximum(-800 * np.cos(np.arange(2880) / 24 * 2 * np.pi) - 200, 0) * clouds


def occupancy(site):
    hour = np.arange(2880)
    at_work = (hour % 24 > 7) & (hour % 24 < 18) & (hour // 24 % 7 < 5) & (hour // 168 != 8)
    return site.rng.poisson(20, 2880) * at_work * 1.0


REAL = {
    "cold snap": cold_snap,
    "summer shut-off": scaled(40, 60, 0),
    "new customer": scaled(60, 60, 3),
    "retrofit": scaled(60, 60, 0.6),
    "lockdown": scaled(40, 45, 0.3),
    "short lockdown": scaled(40, 14, 0.5),
    "closure": closed_for_christmas,
    "whole units": lambda site: np.round(site.heat / 100),
    "whole units and a closure": whole_units_and_a_closure,
    "at full power": lambda site: np.minimum(cold_snap(site), 400),
    "tapering to nothing": lambda site: np.maximum(site.heat - 2 * cold_snap(site) + 2 * site.heat, 0),
    "net load": lambda site: site.heat - sun(site) * np.linspace(0, 1.5, 2880),
    "passing through 999": lambda site: np.round(site.heat * 4),
    "passing through -999": lambda site: np.round(site.heat * -4),
    "standby load": standby,
    "noise": lambda site: site.rng.random(2880),
    "off on Sundays": on_sundays,
    "weekly boiler test": weekly_boiler_test,
    "sun": sun,
    "occupancy": occupancy,
    "constant": lambda site: np.full(2880, 7.0),
    "always zero": lambda site: np.zeros(2880),
}


@pytest.mark.parametrize("kind", [None, "rate"])
@pytest.mark.parametrize("name", REAL)
def test_real_demand_is_never_withheld(simulate, name, kind):
    for seed in range(4):
        site = simulate(seed=seed)
        assert site.withheld(REAL[name](site), kind=kind) == []


def test_holidays_in_daily_data_are_kept(simulate):
    site = simulate(step=86400)
    site.heat[30] *= 0.3
    site.heat[60:70] *= 0.28
    assert site.withheld() == []


@pytest.mark.parametrize("corrupt", [lambda t: t * 1.8 + 32, lambda t: t * 1000, lambda t: 0, lambda t: -300])
def test_faults_of_a_thermometer(site, corrupt):
    rows = site.rows(50.6, 3)
    site.temperature[rows] = corrupt(site.temperature[rows])
    assert site.withheld(site.temperature, kind="state", possible=(-95, 1e5)) == all_of(rows)


def test_days_without_sun_are_a_dropout_only_for_daylight(site):
    values = sun(site)
    values[site.rows(50, 5)] = 0
    assert set(all_of(site.rows(50, 5))) <= set(site.withheld(values, kind="state", daylight=True))
    assert site.withheld(values, kind="state") == []


@pytest.mark.parametrize(("hours", "word"), [(1, "later"), (-1, "earlier")])
def test_a_shifted_clock(site, hours, word):
    site.heat[1440:] = np.roll(site.heat, hours)[1440:]
    (found,) = site.faults()
    assert (found.check, found.severity) == ("clock", "warning")
    assert word in found.message
    assert abs(found.start - site.time[1440]) <= 86400


def test_summer_time_is_no_clock_fault_unless_demand_ignores_it(site):
    def summer_time(days):
        return 1 * (86400 * (np.array(days) + 0.5) >= site.time[1440])

    assert [one.check for one in site.faults(kind="rate", hours_ahead=summer_time)] == ["clock"]
    assert site.faults(site.temperature, kind="state", hours_ahead=summer_time) == []
    site.heat[1440:] = np.roll(site.heat, -1)[1440:]
    assert site.faults(kind="rate", hours_ahead=summer_time) == site.faults(hours_ahead=summer_time) == []


def test_a_lasting_change_of_level(site):
    power = site.heat / (250 - 8 * site.temperature)
    power[1440:] *= 0.7
    (found,) = site.faults(power)
    assert (found.check, found.severity) == ("level", "warning")
    assert abs(found.start - site.time[1440]) <= 2 * 86400


def test_a_first_negative_value_is_flagged(site):
    values = site.heat - site.heat.min() + 1
    values[500 + values[500:].argmin()] = -1
    assert [(one.check, one.severity) for one in site.faults(values, kind="rate")] == [
        ("negative", "warning")
    ]


def test_gaps_of_one_day_are_one_notice(site):
    kept = np.setdiff1d(np.arange(2880), [242, 245, 246, *range(1000, 1100)])
    found = find_faults(site.time[kept], np.full(len(kept), 3600), site.heat[kept], Traits())
    assert [(one.start, one.end, one.message) for one in found] == [
        (site.time[242], site.time[247], "no readings for 3 h, in 2 gaps"),
        (site.time[1000], site.time[1100], "no readings for 4.2 days"),
    ]


def test_an_amount_over_a_longer_interval_is_no_spike(site):
    kept = np.setdiff1d(np.arange(2880), range(1001, 1010))
    seconds = np.diff(site.time[kept], append=site.time[-1] + 3600)
    assert (
        find_faults(site.time[kept], seconds, np.add.reduceat(site.heat, kept), Traits(kind="amount")) == []
    )


@pytest.mark.parametrize("seed", range(30))
def test_any_short_or_odd_series_gives_well_formed_faults(seed):
    rng = np.random.default_rng(seed)
    for count in (0, 1, 2, 3, 10, 60, 400):
        seconds = rng.choice([60, 3600, 86400, 31 * 86400][seed % 4 :][: 1 + seed % 2], count)
        time = np.cumsum(seconds * rng.choice([1, 1, 1, 1, 1, 1, 50], count)) - seconds
        pool = [0, 1, 1.5, -999, 1e308, 1e-300, -3, 9999, 5000, 0.001]
        values = rng.choice(pool, count).repeat(rng.integers(1, 12, count))[:count]
        values = np.where(rng.random(count) < seed % 3 / 2.2, rng.uniform(1, 1.2, count), values)
        for fault in find_faults(time, seconds, values, Traits(kind=[None, "amount", "state"][seed // 10])):
            assert fault.start < fault.end
            assert "nan" not in fault.message
