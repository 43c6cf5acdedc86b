import io
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

POINT = {"temperature": -15, "time": "2026-01-26 06:00"}


def frame(answer):
    assert answer.is_success, answer.text
    return pd.DataFrame(answer.json())


def test_the_latest_forecast_in_both_formats(plant, client):
    expected = plant.published("steam_1h")
    records = frame(client.get("/api/forecast?model=steam_1h"))
    assert records["time"][0] == "2026-01-20T06:00:00+01:00"
    text = client.get("/api/forecast?model=steam_1h&format=csv").text
    assert text == client.get("/api/forecast?model=steam_1h", headers={"Accept": "text/csv"}).text
    for table in (records, pd.read_csv(io.StringIO(text))):
        assert table["p90"].tolist() == pytest.approx(expected["p90"].tolist())


def test_a_past_run_by_its_origin(plant, client):
    (run,) = frame(client.get("/api/runs?model=steam_1h&end=2026-01-19T00:00:00.000Z"))["run"]
    stored = plant.stored_run(run)
    assert frame(client.get(f"/api/forecast?run={run}"))["mean"].tolist() == pytest.approx(
        stored["mean"].tolist()
    )
    assert client.get(f"/api/explain?run={run}").json()["mean"] == pytest.approx(stored["mean"].max())
    assert frame(client.get(f"/api/totals?run={run}&capacity=1"))["exceedance"].min() == 1


def test_what_ifs_of_one_point_and_of_many(plant, client):
    mean = plant.whatif("steam_1h", POINT)["mean"][0]
    assert frame(client.get("/api/whatif", params={"model": "steam_1h", **POINT}))["mean"][
        0
    ] == pytest.approx(mean)
    asked = {"model": "steam_1h", "points": [POINT, POINT | {"temperature": 10}], "quantiles": [0.99]}
    many = frame(client.post("/api/whatif", json=asked))
    assert many["p99"][0] > many["mean"][0] == pytest.approx(mean) and many["mean"][1] < mean


def test_twenty_clients_at_once_get_their_own_answers(plant, client):
    def ask(degrees):
        return frame(client.get("/api/whatif", params=POINT | {"model": "steam_1h", "temperature": degrees}))[
            "mean"
        ][0]

    with ThreadPoolExecutor(20) as clients:
        answers = list(clients.map(ask, range(-10, 10)))
    assert answers == pytest.approx(
        [plant.whatif("steam_1h", POINT | {"temperature": t})["mean"][0] for t in range(-10, 10)]
    )


def test_sql_with_parameters(client):
    asked = {"query": "SELECT unit FROM series WHERE series = $name", "parameters": {"name": "temperature"}}
    assert client.post("/api/sql", json=asked).json() == [{"unit": "°C"}]


def test_loading_reading_back_and_deciding(wh, serve):
    client = serve(wh)
    rows = "".join(f"2026-01-01 {hour:02}:00,{-999 if hour == 9 else 40 + hour}\n" for hour in range(20))
    upload = {"files": {"file": ("meter.csv", "time,M1\n" + rows)}}
    options = {"columns": "M1=heat", "units": "heat=MW"}
    assert client.post("/api/files", data=options | {"dry_run": "true"}, **upload).json()["new"] == 20
    assert client.get("/api/readings?series=heat").status_code == 404
    client.post("/api/files", data=options, **upload)
    sent = client.post("/api/readings", json={"readings": [{"time": "2026-01-01T19:00Z", "heat": 60}]})
    assert sent.json()["new"] == 1
    assert frame(client.get("/api/readings?series=heat&start=2026-01-01 19:00"))["value"].tolist() == [59, 60]
    (finding,) = client.get("/api/findings").json()
    assert client.post(f"/api/findings/{finding['id']}/accept", json={"note": "=A1"}).is_success
    assert client.get("/api/findings").json()[0]["status"] == "accepted"
    assert client.get("/api/sql?query=SELECT note FROM decisions&format=csv").text == "note\n'=A1\n"


def test_names_are_no_formulas_in_a_download(awkward, serve):
    warehouse, name = awkward
    answer = serve(warehouse).get("/forecast/download", params={"model": name, "run": 1})
    assert set(pd.read_csv(io.BytesIO(answer.content))["model"]) == {f"'{name}"}
    assert re.fullmatch(r'attachment; filename="[\w.-]+"', answer.headers["content-disposition"])


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/forecast?model=steam_1", 404, "Did you mean"),
        ("/api/forecast?model=steam_1h&series=stem", 404, "Did you mean"),
        ("/api/forecast?run=999", 400, "no run 999"),
        ("/api/forecast?run=first", 422, "run: "),
        ("/api/forecast?modle=steam_1h", 404, "Did you mean 'model'"),
        ("/api/forecast?format=xml", 422, "'json' or 'csv'"),
        ("/api/runs?model=steam_1h&start=yesterday", 400, "is not a time"),
        ("/api/whatif?model=steam_1h&temprature=3&time_of_day=6", 400, "Did you mean"),
        ("/api/whatif?model=steam_1h&temperature=cold&time_of_day=6", 400, "cold"),
        ("/forecast?model=steam_1h&run=999", 400, "no run 999"),
        ("/whatif?time_of_day=noon", 422, "time_of_day: "),
        ("/whatif?driver.temperature=inf", 400, "temperature"),
        ("/quality?series=stem", 404, "Did you mean"),
        ("/quality/finding/9999", 400, "9999"),
        ("/savings?report=9999", 400, "9999"),
    ],
)
def test_mistakes_are_explained(client, path, status, words):
    answer = client.get(path)
    assert (answer.status_code, words in answer.text) == (status, True), answer.text[-600:]


def test_a_model_that_cannot_be_built_is_no_dead_end(wh, serve):
    with wh.store.definitions_file.path.open("a") as file:
        file.writelines(
            f'\n[models.{name}]\ntarget = "absent"\nstep = "1h"\n' for name in ("first", "second")
        )
    client = serve(wh)
    assert "absent" in client.get("/").text and client.get("/sql").is_success
    assert '<option value="second"' in client.get("/forecast").text


def test_one_series_of_a_pattern_with_an_outage(wh, serve):
    times = pd.date_range("2026-01-01", periods=24 * 10, freq="h")
    wh.load(pd.DataFrame({"time": times, "site_a": 10 + times.hour, "site_b": 500 + times.hour}))
    wh.define("sites", target="site_*", step="1h")
    wh.forecast("sites", horizon="24h")
    wh.adjust(series="site_b", start="2026-01-11", end="2026-01-11 06:00", outage=True, note="<i>Pump</i>")
    client = serve(wh)
    adjusted, other = (client.get(f"/forecast?series={name}").text for name in ("site_b", "site_a"))
    assert "Adjusted by hand: &lt;i&gt;Pump" in adjusted and "Before adjustment" in adjusted
    assert "Pump" not in other
    assert frame(client.get("/api/forecast?model=sites&series=site_b"))["mean"][:6].tolist() == [0] * 6
    assert "series := &#39;site_b&#39;" in client.get("/whatif?series=site_b").text
    assert "Expired" in client.get("/").text


def test_many_models_come_in_pages_and_can_be_searched(wh, serve):
    with wh.store.definitions_file.path.open("a") as file:
        file.writelines(f'\n[models.site_{number}]\ntarget = "heat"\nstep = "1h"\n' for number in range(30))
    client = serve(wh)
    first = client.get("/?search=SITE").text
    following = unescape(re.search(r'href="([^"]+)">Next<', first)[1])
    pages = (first, client.get(following).text, client.get("/?search=site_2").text)
    assert [page.count('class="card model"') for page in pages] == [24, 6, 11]


def test_the_manual_lists_every_route_and_its_examples_work(client):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    for path, operations in client.get("/api/openapi.json").json()["paths"].items():
        assert all(f"`{method.upper()} {path}`" in manual for method in operations), path
    examples = re.findall(r'curl "http://127.0.0.1:8050(\S+)"\n', manual)
    assert examples and all(client.get(path).is_success for path in examples)
