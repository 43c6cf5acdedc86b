"""Who gets in, and the limits."""

import asyncio
import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from forecaster.errors import BusyError, ForecasterError
from forecaster.web import check_address, limits
from forecaster.web.lanes import Lanes, never

READ, WRITE = "a-token-for-reading", "a-token-for-writing"
READING = {"readings": [{"time": f"2026-01-01 0{hour}:00", "heat": 5 + hour} for hour in range(3)]}


@pytest.fixture(autouse=True)
def no_tokens(monkeypatch):
    monkeypatch.delenv("FORECASTER_READ_TOKEN", raising=False)
    monkeypatch.delenv("FORECASTER_WRITE_TOKEN", raising=False)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_only_loopback_needs_no_token(monkeypatch):
    assert not any(check_address(host).required for host in ("127.0.0.1", "::1", "localhost"))
    for host in ("0.0.0.0", "::", "", "plant.example"):
        with pytest.raises(ForecasterError, match="needs a token"):
            check_address(host)
    monkeypatch.setenv("FORECASTER_READ_TOKEN", READ)
    assert check_address("0.0.0.0").required


@pytest.mark.parametrize(("write", "message"), [("short", "16 or more"), (READ, "every reader could write")])
def test_weak_tokens_are_refused_and_not_shown(monkeypatch, write, message):
    monkeypatch.setenv("FORECASTER_READ_TOKEN", READ)
    monkeypatch.setenv("FORECASTER_WRITE_TOKEN", write)
    with pytest.raises(ForecasterError, match=message) as refusal:
        check_address("127.0.0.1")
    assert write not in str(refusal.value)


def test_other_websites_can_neither_read_nor_write(wh, serve):
    client = serve(wh)
    for headers in (
        {"Host": "site.example"},
        {"Host": "localhost.site.example"},
        {"Host": "site.example", "Origin": "http://site.example"},
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Origin": "http://127.0.0.1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ):
        page = client.get("/", headers=headers)
        assert page.status_code == 403 and "plant" not in page.text, headers
        assert client.get("/api/health", headers=headers).status_code == 403
        assert client.post("/api/readings", json=READING, headers=headers).status_code == 403
    assert wh.sql("FROM readings").empty
    assert client.post("/api/readings", json=READING, headers={"Origin": str(client.base_url)}).is_success


def test_a_link_from_another_website_opens_a_page_but_runs_no_query(wh, serve):
    client, followed = serve(wh), {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = client.get("/sql", params={"query": "SELECT 123456 + 1"}, headers=followed)
    assert page.is_success and "123457" not in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert client.get("/api/sql", params={"query": "SELECT 1"}, headers=followed).status_code == 403


def test_reading_is_apart_from_writing(wh, serve):
    client = serve(wh, read=READ, write=WRITE)
    for headers in ({}, {"Authorization": "Bearer"}, bearer(READ[:-1]), {"Authorization": "Basic ?"}):
        assert client.get("/api/health", headers=headers).status_code == 401
    assert client.get("/api/health", auth=("excel", READ)).is_success
    assert client.post("/api/sql", json={"query": "SELECT 1"}, headers=bearer(READ)).is_success
    for path in (
        "/api/readings",
        "/api/files",
        "/api/findings/1/accept",
        "/forecast",
        "/quality/upload",
        "/savings",
    ):
        assert client.post(path, json=READING, headers=bearer(READ)).status_code == 403
    assert wh.sql("FROM readings").empty
    assert client.post("/api/readings", json=READING, headers=bearer(WRITE)).json()["new"] == 3


def test_with_only_a_read_token_no_one_writes(wh, serve):
    client = serve(wh, read=READ)
    assert client.post("/api/readings", json=READING, headers=bearer("x")).status_code == 401
    assert client.post("/sign-in", data={"token": ""}).status_code == 403


def test_signing_in_keeps_the_token_out_of_the_cookie_and_stays_on_this_site(wh, serve):
    client = serve(wh, read=READ)
    assert client.get("/quality?show=gaps").headers["location"] == "/sign-in?next=%2Fquality%3Fshow%3Dgaps"
    answer = client.post("/sign-in", data={"token": READ, "wanted": "//site.example/"})
    assert answer.headers["location"] == "/site.example/"
    assert READ not in answer.headers["set-cookie"] and "HttpOnly" in answer.headers["set-cookie"]
    assert client.get("/quality").is_success


def test_limits(wh, serve, monkeypatch):
    client = serve(wh)
    too_big = client.post("/api/sql", json={"query": " " * limits.BODY_BYTES})
    assert too_big.status_code == 413 and "2 MB" in too_big.text
    assert client.post("/api/sql", content=iter([b" " * limits.BODY_BYTES, b" "])).status_code == 413
    padded = "time,heat\n2026-01-01 00:00,1\n2026-01-01 01:00,2\n" + ",\n" * (limits.BODY_BYTES // 2)
    assert client.post("/api/files", files={"file": ("big.csv", padded)}).json()["new"] == 2
    many = client.get("/api/sql", params={"query": f"FROM range({limits.RESULT_ROWS + 1})"})
    assert "100,000 rows" in many.json()["detail"]
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.1)
    slow = client.get("/api/sql", params={"query": "SELECT sum(hash(range)) FROM range(1e12::BIGINT)"})
    assert "time limit" in slow.json()["detail"]
    assert client.get("/api/sql", params={"query": "DELETE FROM store.readings"}).status_code == 400


def test_a_request_that_gets_no_turn_is_told_so(monkeypatch):
    async def two_at_once():
        lanes = Lanes(never)
        async with lanes.turn("write"):
            async with lanes.turn("read"):
                pass
            with pytest.raises(BusyError, match="Try again"):
                await lanes.turn("write").__aenter__()
        async with lanes.turn("write"):
            return "free again"

    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.05)
    assert asyncio.run(two_at_once()) == "free again"


def test_the_command_serves_until_it_is_told_to_stop(wh):
    command = [sys.executable, "-m", "forecaster", "serve", "--warehouse", wh.store.folder, "--port"]
    with subprocess.Popen([*command, "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found for line in server.stderr if (found := re.search(r"http://\S+:(\d+)/", line))
            )
            health = httpx.get(f"{address[0]}api/health", timeout=60, trust_env=False).json()
            assert health["scheduler"] == f"process {server.pid}"
            second = subprocess.run([*command, address[1]], capture_output=True, text=True, timeout=60)
            assert second.returncode == 1 and "Choose another with --host or --port" in second.stderr
        finally:
            os.kill(server.pid, signal.SIGTERM)
        assert server.wait(30) == 0
    assert wh.status().scheduler is None
