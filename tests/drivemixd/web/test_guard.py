"""Every request here goes to a server of the test's own, on loopback."""

from urllib.parse import urlencode

import pytest

TOKEN = "correct horse & battery"
PRIVATE = [
    "/api/vehicles",
    "/api/vehicle?vehicle=car",
    "/api/tests",
    "/report?vehicle=car&test=1",
    "/metrics",
    "/health",
]


@pytest.fixture
def locked(garage, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    with garage.serving(token_file=tmp_path / "token", allowed_hosts=["Logger.test"]) as client:
        yield client


def status_for(client, host):
    return client.ask("/", headers={"host": host}).status


def test_on_loopback_only_loopback_names_are_served(client):
    for host in "localhost:1", "127.0.0.1", "[::1]:8470":
        assert status_for(client, host) == 200
    for host in "other.test", "localhost.other.test", "127.0.0.1.other.test", "192.0.2.1", "", "[":
        assert status_for(client, host) == 421


def test_an_exposed_page_serves_addresses_and_listed_names(locked):
    assert status_for(locked, "logger.test:8470") == status_for(locked, "192.0.2.1:8470") == 200
    assert status_for(locked, "other.test") == 421


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_site_can_link_to_the_page_but_neither_read_nor_control(garage, client, headers):
    assert client.ask("/", headers=headers).status == 200
    assert {client.ask(path, headers=headers).status for path in PRIVATE} == {403}
    assert client.control(headers, vehicle="car", command="start").status == 403
    assert garage.commands == []


def test_a_form_cannot_send_a_command(garage, client):
    assert client.control({"content-type": "text/plain"}, vehicle="a", command="end").status == 415
    assert garage.commands == []


def test_every_answer_forbids_framing_and_sharing(client):
    for path in "/", "/static/main.js", "/api/vehicles", "/nothing":
        headers = client.ask(path).headers
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-frame-options"] == "DENY"
        assert "access-control-allow-origin" not in headers


@pytest.mark.parametrize(
    "headers", [{}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer é"}]
)
def test_without_the_token_there_is_only_the_form(garage, locked, headers):
    assert "Access token" in locked.ask("/", headers=headers).text
    assert {locked.ask(path, headers=headers).status for path in PRIVATE} == {401}
    assert locked.ask("/static/../guard.py").status == 404
    assert locked.control(headers, vehicle="car", command="start").status == 401
    assert garage.commands == []


def test_a_scraper_sends_the_token_as_a_bearer(locked):
    assert locked.ask("/metrics", headers={"authorization": f"Bearer {TOKEN}"}).status == 200


def test_signing_in_sets_a_guarded_cookie_without_the_token(locked):
    assert "set-cookie" not in locked.ask("/sign-in", "token=wrong").headers
    cookie = locked.ask("/sign-in", urlencode({"token": TOKEN})).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert "horse" not in cookie
    pair = cookie.partition(";")[0]
    assert locked.ask("/api/vehicles", headers={"cookie": pair}).status == 200
    assert locked.ask("/api/vehicles", headers={"cookie": pair[:-1]}).status == 401
