"""What a forecast declines to anchor on."""

import numpy as np
import pytest

from forecaster.maths.faults import suspect_tail


def tail(site, hours, change, expected=None):
    expected = site.heat * site.rng.normal(1, 0.05, len(site.heat)) if expected is None else expected
    actual = site.heat.copy()
    first = len(actual) - hours * 3600 // site.step
    actual[first:] = change(actual[first:])
    return suspect_tail(site.time, actual, expected, "MW"), first


@pytest.mark.parametrize(("step", "hours"), [(900, 1), (3600, 6), (3600, 70), (86400, 48)])
@pytest.mark.parametrize("factor", [0, 0.001, 3.6, 1000])
def test_a_young_fault_is_named_from_its_first_step(simulate, step, hours, factor):
    found, first = tail(simulate(days=28, step=step), hours, lambda values: values * factor)
    assert found.first == first
    assert ("dead meter" if factor < 1 else "wrong unit") in found.reason


@pytest.mark.parametrize(("hours", "factor"), [(80, 0), (80, 3.6), (6, 0.3), (6, 1.7), (6, 1)])
def test_a_real_change_is_followed(simulate, hours, factor):
    assert tail(simulate(days=28), hours, lambda values: values * factor)[0] is None


@pytest.mark.parametrize("change", [lambda v: v * 1000, lambda v: v / 1000, lambda v: np.sin(v)])
def test_what_no_demand_looks_like_is_not_followed_for_15_days(simulate, change):
    found, first = tail(simulate(days=28), 10 * 24, change)
    assert found.first == first
    assert tail(simulate(days=28), 16 * 24, change)[0] is None


def test_missing_steps_and_a_step_that_died_halfway(simulate):
    found, first = tail(simulate(days=28), 5, lambda values: values * [0.4, 0, np.nan, 0, np.nan])
    assert found.first == first


def test_a_boiler_that_rests_at_night_is_missed_only_by_day(simulate):
    site = simulate(days=29)
    site.heat *= np.arange(len(site.heat)) % 24 >= 12
    assert suspect_tail(site.time[:-14], site.heat[:-14], site.heat[:-14]) is None
    assert "dead meter" in tail(site, 6, lambda values: 0, site.heat)[0].reason


def test_a_boiler_that_cycles_at_random_is_not_dead(simulate):
    site = simulate(days=28)
    expected = 0.6 * site.heat
    site.heat *= site.rng.random(len(site.heat)) < 0.6
    assert tail(site, 3, lambda values: 0, expected)[0] is None


@pytest.mark.parametrize("count", [0, 1, 9, 200])
def test_nothing_to_go_on(count):
    for values in (np.zeros(count), np.full(count, np.nan)):
        assert suspect_tail(np.arange(count) * 3600, values, values) is None
