import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import mean_pinball_loss

from forecaster import ForecasterError


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("weather", ["observed", "climate"])
def test_changing_later_data_changes_nothing(plant, truth, seed, weather):
    random = np.random.default_rng(seed)
    row = int(random.integers(1500, 2700))
    other = truth.copy()
    other.loc[row:, "steam"] *= random.uniform(0.8, 1.2, len(truth) - row)
    other.loc[row + (24 if weather == "observed" else 0) :, "temperature"] += 2
    period = {"start": truth["time"][row - 48], "end": truth["time"][row + 1], "every": "24h"}
    one, two = (
        plant(data).backtest("m", horizon="24h", weather=weather, **period) for data in (truth, other)
    )
    assert len(one.forecasts) == 72
    assert_frame_equal(one.forecasts.drop(columns="actual"), two.forecasts.drop(columns="actual"))


def test_a_backtest_gives_what_live_forecasts_gave(plant, truth):
    result = plant(truth).backtest("m", horizon="24h", start=truth["time"].iloc[-24])
    live = plant(truth[:-24]).forecast("m", horizon="24h", scenario=truth[-24:])
    assert_frame_equal(result.forecasts[list(live)], live)


def test_the_scores_agree_with_scikit_learn_and_beat_naive(plant, truth):
    deciles = np.arange(1, 10) / 10
    result = plant(truth).backtest("m", horizon="24h", every="3d", quantiles=deciles)
    table, summary = result.forecasts, result.summary.iloc[0]
    losses = [mean_pinball_loss(table["actual"], table[f"p{100 * q:.0f}"], alpha=q) for q in deciles]
    assert summary["loss"] == pytest.approx(200 * np.mean(losses) / table["actual"].mean())
    np.testing.assert_allclose(table["naive"], truth.set_index("time")["steam"].shift(168)[table["time"]])
    assert summary["skill"] > 0.5
    assert list(result.by_lead["lead"]) == list(range(1, 25))
    assert "observed values of 'temperature'" in str(result)


def test_a_period_outside_the_history_is_refused(plant, truth):
    with pytest.raises(ForecasterError, match="within the history"):
        plant(truth).backtest("m", start="2030-01-01")
