"""Files as meters, utilities and control systems wrote them, against the figures stated with them."""

import pytest

# File, zone, options, rejected rows, and by series the number of readings and their sum.
EXPORTS = [
    (
        "fluvius_gas_hourly_dst.csv",
        "Europe/Brussels",
        {"columns": {"Volume": "gas"}},
        0,
        {"gas m³": (500, 102.013), "gas kWh": (500, 1153.713)},
    ),
    ("enel_day_per_row_96.csv", "Europe/Rome", {}, 0, {"value": (2880, 269.281)}),
    (
        "homewizard_gas_register_15min.csv",
        "Europe/Amsterdam",
        {"cumulative": True},
        0,
        {"Total gas used": (11500, 1657.375 - 1560.382)},
    ),
    (
        "eredes_15min_title_rows.xlsx",
        "Europe/Lisbon",
        {"labels": "end"},
        0,
        {"Consumo registado, Ativa": (35040, 50528.436)},
    ),
    ("bavaria_scada_heat_2020.csv", "Europe/Berlin", {"labels": "end"}, 0, {"S1": (9914, 4408614)}),
    ("flensburg_heat_network_2014_2016.csv", "Europe/Berlin", {}, 3, {"Overall heat load": (26301, None)}),
    ("uiuc_steam_us_dates_dst.csv", "America/Chicago", {}, 0, {"kw": (8760, 573767737.34)}),
    # It has 24 rows on every day, so only a clock that never changes holds them all.
    (
        "gefcom2014e_hour_ending_1_24.csv",
        "America/New_York",
        {"timezone": "UTC-05:00"},
        0,
        {"load": (8760, 29268529.5), "T": (26304, None)},
    ),
    ("gefcom2014e_hour_ending_1_24.csv", "America/New_York", {}, 3, {"T": (26301, None)}),
    # One of its 3,500 times lacks a digit.
    ("dwd_cdc_temperature_flensburg.csv", "UTC", {}, 1, {"Wert": (3499, None)}),
]


@pytest.mark.parametrize(
    ("name", "zone", "options", "rejected", "expected"), EXPORTS, ids=[one[0] for one in EXPORTS]
)
def test_export(real_data, warehouse_in, stored, name, zone, options, rejected, expected):
    warehouse, path = warehouse_in(zone), real_data / "exports" / name
    assert len(warehouse.load(path, **options).rejected) == rejected
    readings = stored(warehouse)
    for series, (count, total) in expected.items():
        assert len(readings[series]) == count
        assert len({seconds for _, seconds, _ in readings[series]}) == 1
        assert total is None or sum(value for *_, value in readings[series]) == pytest.approx(
            total, rel=1e-10
        )
    assert warehouse.load(path).version is None
