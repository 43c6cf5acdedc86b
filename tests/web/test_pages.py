"""Each page as a new user meets it, in headless Chromium."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd
import pytest
from playwright.sync_api import expect

from forecaster.exports import number

PAGES = ["Overview", "Forecast", "What-if", "SQL", "Data quality", "Accuracy", "Savings", "API"]


def go(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)
    settle(page)


def settle(page):
    page.wait_for_load_state()
    expect(page.locator(".chart:not([data-drawn]), [aria-busy]")).to_have_count(0)


def axis_titles(page):
    return " | ".join(page.locator(".chart [class^=g-x], .chart [class^=g-y]").all_text_contents())


def figure(page, label):
    return page.locator(f".figures > div:has(dt:text-is('{label}')) .big").first


def test_every_page_of_an_empty_warehouse_says_what_to_do(wh, serve, visit):
    page = visit(serve(wh))
    for name in PAGES:
        go(page, name)
        assert page.locator(".empty pre").count() == (name not in ("SQL", "API"))


def test_every_page_fits_a_tablet(client, visit):
    page = visit(client, tablet=True)
    for name in PAGES:
        go(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], name
        assert page.locator("main .alert.failed").count() == 0, name


def test_from_the_overview_to_the_reasons_for_one_value(plant, client, visit):
    published = plant.published("steam_15min")
    page = visit(client)
    expect(page.locator(".model")).to_have_count(3)
    card = page.locator(".model", has_text="steam_15min")
    expect(card).to_contain_text(number(published["mean"].max()))
    card.click()
    settle(page)
    assert all(text in axis_titles(page) for text in ("Local time (Europe/Prague)", "steam (t/h)", "(°C)"))
    expect(page.locator("#totals")).to_contain_text("Total (t)")

    step = published.iloc[40]
    place = page.evaluate(
        """([time, value]) => {
            const chart = document.querySelector('.chart'), box = chart.getBoundingClientRect();
            const {xaxis, yaxis} = chart._fullLayout;
            return [box.x + xaxis._offset + xaxis.d2p(time), box.y + yaxis._offset + yaxis.d2p(value)];
        }""",
        [f"{step['time']:%Y-%m-%d %H:%M}", step["mean"]],
    )
    page.mouse.move(*place)
    expect(page.locator(".hovertext")).to_contain_text(f"Support {step['support']:.0f}")
    page.mouse.click(*place)
    expect(page.locator("#explanation h2")).to_have_text(
        f"Why {number(step['mean'])} t/h on {step['time']:%a %d %b, %H:%M}"
    )
    expect(page.locator("#explanation tbody tr")).to_have_count(8)

    page.get_by_label("Capacity").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#totals")).to_contain_text("100%")


def test_a_past_run_as_a_table_and_as_a_file(plant, client, visit):
    page = visit(client, "/forecast")
    page.get_by_role("link", name="Week ahead").click()
    expect(page.get_by_label("Model")).to_have_value("steam_1h")
    page.get_by_label("Earlier run").click()
    expect(figure(page, "Mean error so far")).to_contain_text("t/h")
    page.get_by_role("link", name="Table").click()
    expect(page.locator("#steps tbody tr")).to_have_count(168)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    saved = pd.read_csv(download.value.path())
    assert saved["mean"].tolist() == pytest.approx(plant.stored_run(int(saved["run"][0]))["mean"].tolist())
    assert saved["origin"][0].startswith("2026-01-18 06:00")


def test_a_what_if_and_its_sql_give_the_same(plant, client, visit):
    page = visit(client, "/whatif")
    page.get_by_label("Day").select_option("monday")
    page.get_by_label("Local time").select_option("06:00")
    page.get_by_label("temperature (°C)").fill("-45")
    page.keyboard.press("Enter")
    mean = plant.whatif("steam_15min", temperature=-45, time_of_day=6, day_type="monday")["mean"][0]
    expect(figure(page, "Expected demand")).to_contain_text(number(mean))
    expect(page.get_by_text("Beyond the history")).to_be_visible()
    settle(page)
    assert "temperature (°C)" in axis_titles(page)
    page.reload()
    expect(figure(page, "Expected demand")).to_contain_text(number(mean))
    page.get_by_role("link", name="Open in the SQL box").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#result")).to_contain_text(number(mean))


def test_the_slider_moves_the_answer(client, visit):
    page = visit(client, "/whatif")
    settle(page)
    page.get_by_label("Slider for temperature").fill("10")
    expect(page.locator("#answer pre")).to_contain_text("temperature := 10,")


def test_every_sql_example_runs_and_a_mistake_is_explained(client, visit):
    page = visit(client, "/sql")
    for example in page.locator("[data-example]").all():
        example.click()
        settle(page)
        assert page.locator("#result tbody tr").count() > 0, page.locator("#result").inner_text()
    page.get_by_label("Query").fill("FROM whatif('steem_1h', time_of_day := 6)")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'steam_1h'?")


def test_rejecting_a_finding_and_undoing_that(plant, client, visit):
    def withheld():
        return plant.findings().query("check == 'stuck'")["withheld"].all()

    page = visit(client, "/quality")
    page.locator("#findings tr", has_text="Stuck").get_by_role("link", name="Review").first.click()
    settle(page)
    assert "Local time (Europe/Prague)" in axis_titles(page) and withheld()
    page.get_by_label("Note").fill("<b>It was real</b>")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#decisions")).to_contain_text("<b>It was real</b>")
    assert not withheld()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#decisions")).to_contain_text("Undone")
    assert withheld()


def test_from_an_upload_to_a_first_forecast(wh, serve, visit):
    times = pd.date_range("2026-01-01", periods=24 * 12, freq="h")
    rows = [f"{time:%d/%m/%Y %H:%M};{50 + time.hour},{time.day}" for time in times]
    content = "\r\n".join(["Zeit;Wärme (MW)", *rows]).encode("cp1252")
    page = visit(serve(wh))
    page.get_by_role("link", name="Load readings").click()
    page.wait_for_load_state()
    page.get_by_text("Options, for what").click()
    page.get_by_label("Date order").select_option("dmy")
    page.locator("[type=file]").set_input_files(
        {"name": "heat.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.get_by_text("Nothing is stored yet")).to_be_visible()
    assert wh.sql("FROM readings").empty
    page.get_by_role("button", name="Load 288 readings").click()
    expect(page.get_by_role("heading", name="Loaded")).to_be_visible()
    assert wh.sql("SELECT min(value) FROM valid_readings WHERE series = 'Wärme'").iloc[0, 0] == 50.1

    wh.define("heat", target="Wärme", step="1h")
    go(page, "Forecast")
    page.get_by_role("button", name="Forecast now").click()
    expect(figure(page, "Peak")).to_contain_text("MW")
    settle(page)
    go(page, "What-if")
    assert "Wärme (MW)" in axis_titles(page)


def test_the_scorecard_and_a_backtest(plant, client, visit):
    page = visit(client, "/accuracy")
    error = plant.scorecard("steam_15min", by_lead=False)["mae"][0]
    expect(figure(page, "Mean absolute error")).to_contain_text(number(error))
    page.get_by_label("Model").select_option("gas_1d")
    expect(page.get_by_text("Nothing to score")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Run the backtest").click()
    expect(page.locator("#backtest .chart[data-drawn]")).to_have_count(2)
    assert "Mean absolute error (Nm³/h)" in axis_titles(page)


def test_savings_of_a_chosen_period(plant, client, visit):
    page = visit(client, "/savings")
    page.get_by_label("From", exact=True).fill("2026-01-01")
    page.get_by_role("button", name="Measure savings").click()
    page.wait_for_url("**/savings?report=*")
    newest = plant.list_savings().iloc[0]
    assert f"{newest['start']:%F}" == "2026-01-01"
    expect(figure(page, "Avoided")).to_contain_text(number(newest["avoided"]))
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download report").click()
    assert download.value.suggested_filename.endswith(".html")


def test_names_stay_text(awkward, serve, visit):
    warehouse, name = awkward
    page = visit(serve(warehouse))
    expect(page.locator(".model h2")).to_have_text(name)
    for title in PAGES[1:5]:
        go(page, title)
        assert page.locator("#markup, main .alert.failed").count() == 0
        if title in ("Forecast", "What-if"):
            assert f"{name} (MW)" in axis_titles(page)
    page.get_by_role("link", name="Review").first.click()
    expect(page.locator("h1")).to_have_text(f"Finding in {name}")
    settle(page)


def test_a_reader_signs_in_and_is_offered_no_changes(plant, serve, visit):
    page = visit(serve(plant, read="a token for reading"), "/forecast?model=steam_1h")
    page.get_by_label("Token").fill("a token for reading")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Model")).to_have_value("steam_1h")
    settle(page)
    expect(page.get_by_role("button", name="Forecast now")).to_have_count(0)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_an_open_overview_keeps_itself_current(awkward, serve, visit):
    warehouse, name = awkward
    page = visit(serve(warehouse))
    page.clock.install()
    page.reload()
    warehouse.define("another", target=name, step="1d")
    page.clock.run_for(31_000)
    expect(page.locator(".model")).to_have_count(2)


def test_a_page_of_another_site_can_neither_read_nor_load(wh, serve, browser):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    script = """async (address) => {
        const body = new FormData();
        body.set('file', new File(['time,heat\\n2026-01-01 00:00,1\\n2026-01-01 01:00,2'], 'heat.csv'));
        await fetch(address + '/api/files', {method: 'POST', mode: 'no-cors', body}).catch(() => null);
        return fetch(address + '/api/health').then(() => 'read', () => 'refused');
    }"""
    address = str(serve(wh).base_url)
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other, browser.new_page() as page:
        Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
        assert page.evaluate(script, address) == "refused" and wh.sql("FROM readings").empty
        page.goto(address)
        assert page.evaluate(script, address) == "read" and len(wh.sql("FROM readings")) == 2
