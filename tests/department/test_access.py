import datetime as dt
import gzip
import re

import pytest

from engine.errors import Refusal
from engine.workflows import accounts
from engine.workflows import accounts_signing_in as signing_in
from pages.shell import server as serving
from pages.shell.site import Site, public_origin
from tests.department.support import (
    AS_PAGE,
    LAPTOP,
    PASSWORD,
    application,
    command,
    is_admitted,
    page_text,
    sign_in,
    signed_in,
)


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock of sign-ins on."""
    clock = [signing_in.now()]
    monkeypatch.setattr(signing_in, "now", lambda: clock[0])
    return lambda **span: clock.__setitem__(0, clock[0] + dt.timedelta(**span))


def test_without_the_token_only_the_sign_in_page_answers(server):
    client = server.test_client()
    for rule in server.url_map.iter_rules():
        path = re.sub("<[^>]+>", "1", rule.rule)
        for method in rule.methods if path != "/sign-in" else ():
            assert client.open(path, method=method).status_code == 401, (method, path)
    page = client.get("/review?trial=3", headers=AS_PAGE, follow_redirects=True)
    assert page.request.args["next"] == "/review?trial=3"
    assert "Address or token" in page.text
    assert LAPTOP.token not in page.text


def test_the_token_becomes_a_safe_cookie_and_keeps_the_path(server):
    client = server.test_client()
    for wrong in ("", "é", LAPTOP.token[:-1]):
        client.get(f"/?token={wrong}")
        assert not is_admitted(client)
    answer = client.get(f"/review?trial=3&token={LAPTOP.token}&channel=left.x")
    assert answer.location == "/review?trial=3&channel=left.x"
    assert {"HttpOnly", "SameSite=Lax"} <= set(answer.headers["Set-Cookie"].split("; "))
    page = client.get("/", headers={"Accept-Encoding": "gzip"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "Content-Encoding" not in page.headers


def test_the_printed_address_can_be_pasted_into_the_sign_in_page(server):
    client = server.test_client()
    assert client.post("/sign-in", data={"token": "stale"}).status_code == 401
    pasted = {"token": f" {LAPTOP.origin}/?token={LAPTOP.token}\n"}
    assert client.post("/sign-in?next=/skill", data=pasted).location == "/skill"
    assert is_admitted(client)


def test_foreign_hosts_and_origins_are_refused(server):
    client = server.test_client()
    client.get(f"/?token={LAPTOP.token}")
    for host in ("elsewhere.test", "localhost.elsewhere.test", "[::1"):
        assert client.get("/sign-in", environ_overrides={"HTTP_HOST": host}).status_code == 400
    for host in ("127.0.0.1:8050", "[::1]:8050"):
        assert server.test_client().get("/sign-in", headers={"Host": host}).status_code == 200
    for origin in ("http://elsewhere.test", "http://localhost:81", "null"):
        assert client.post("/signed-in", headers={"Origin": origin}).status_code == 403
    assert client.post("/signed-in", headers={"Origin": "http://localhost"}).status_code == 204


def test_an_account_made_beside_the_server_ends_the_token(server, workspace, quick_hashes):
    client = server.test_client()
    client.get(f"/?token={LAPTOP.token}")
    assert is_admitted(client)
    assert command(workspace.root, "user", "add", "admin", typed=PASSWORD).exit_code == 0
    client.get(f"/?token={LAPTOP.token}")
    client.post("/sign-in", data={"token": LAPTOP.token})
    assert not is_admitted(client)
    assert sign_in(client, " ADMIN ", address="/sign-in?next=/skill").location == "/skill"
    assert is_admitted(client)


def test_a_sign_in_leads_nowhere_else(department, server):
    for onward in ("//elsewhere.test", "/\\elsewhere.test", "/%09/a.test", "http://a.test"):
        answer = sign_in(server.test_client(), "mentor", address=f"/sign-in?next={onward}")
        assert answer.location == "/"


def test_a_refused_sign_in_tells_nothing_and_keeps_names_as_text(department, server):
    accounts.set_disabled(department, "one", True)
    for name, password in (("mentor", "wrong"), ("<b>nobody", PASSWORD), ("one", PASSWORD)):
        answer = sign_in(server.test_client(), name, password)
        assert (answer.status_code, signing_in.WRONG in answer.text) == (401, True)
        assert "<b>" not in answer.text


@pytest.mark.parametrize(
    ("words", "typed"),
    [(["disable"], None), (["reset"], "another long password"), (["role", "admin"], None)],
)
def test_a_change_to_an_account_ends_its_sign_ins(department, server, words, typed):
    mentor, admin = signed_in(server, "mentor"), signed_in(server, "admin")
    done = command(department.root, "user", words[0], "mentor", *words[1:], typed=typed)
    assert done.exit_code == 0
    accounts.set_disabled(department, "mentor", False)
    assert (is_admitted(mentor), is_admitted(admin)) == (False, True)


def test_a_copy_of_the_cookie_dies_with_the_sign_out(department, server):
    client, copy = signed_in(server, "one"), server.test_client()
    copy.set_cookie("surgeme-80", client.get_cookie("surgeme-80").value)
    assert is_admitted(copy)
    client.post("/sign-out")
    assert (is_admitted(client), is_admitted(copy)) == (False, False)


def test_only_a_persons_activity_prolongs_a_sign_in_and_not_for_ever(department, server, wait):
    idle, working = signed_in(server, "mentor"), signed_in(server, "mentor")
    for half_hours in range(1, 25):
        wait(minutes=30, seconds=30)
        page_text(idle, "/nowhere")
        working.post("/signed-in")
        assert is_admitted(idle) == (half_hours < 2)
        assert is_admitted(working) == (half_hours < 24)
    assert idle.post("/signed-in").status_code == 401


def test_guessing_is_throttled_without_locking_the_owner_out(department, server, wait):
    def attempt(password, address="127.0.0.2", name="mentor"):
        options = {"environ_base": {"REMOTE_ADDR": address}}
        return sign_in(server.test_client(), name, password, **options).status_code

    assert [attempt(PASSWORD) for _ in range(6)] == [303] * 6
    assert [attempt("wrong") for _ in range(6)] == [401] * 5 + [429]
    assert attempt(PASSWORD, name="Mentor ") == 429
    assert attempt(PASSWORD, "127.0.0.3") == 303
    wait(minutes=16)
    assert attempt(PASSWORD) == 303
    from_many = [attempt("wrong", f"127.0.1.{n}") for n in range(21)]
    assert from_many == [401] * 20 + [429]
    accounts.reset_password(department, "mentor", PASSWORD)
    assert attempt(PASSWORD) == 303


def test_changing_ones_password_ends_only_the_other_sign_ins(department, server):
    here, elsewhere = signed_in(server, "one"), signed_in(server, "one")
    new = "a café on the corner"

    def change(current, again):
        return here.post("/password", data={"current": current, "new": new, "again": again})

    assert "not your current password" in change("wrong", new).text
    assert "differ" in change(PASSWORD, "other").text
    assert change(PASSWORD, new).status_code == 200
    assert (is_admitted(here), is_admitted(elsewhere)) == (True, False)
    assert sign_in(elsewhere, "one").status_code == 401
    assert sign_in(elsewhere, "one", "a cafe\u0301 on the corner").status_code == 303


def test_the_people_page_and_the_record_follow_the_role(department, server):
    clients = {name: signed_in(server, name) for name in ("admin", "mentor", "one")}
    clients["presenting"] = signed_in(server, "admin")
    with clients["presenting"].session_transaction() as session:
        session["presenting"] = True
    seen = {}
    for name, client in clients.items():
        text = page_text(client, "/people")
        with client.post("/people/record.zip", data={"trainee": "Trainee Two"}) as record:
            seen[name] = ("Add an account" in text, "Trainee Two" in text, record.status_code)
    assert seen == {
        "admin": (True, True, 200),
        "mentor": (False, True, 200),
        "one": (False, False, 403),
        "presenting": (False, False, 403),
    }


@pytest.mark.parametrize(
    "options", [["--host", "0.0.0.0"], ["--host", ""], ["--public-url", "https://localhost"]]
)
def test_without_accounts_nothing_listens_beyond_this_computer(workspace, monkeypatch, options):
    monkeypatch.setattr(serving, "_listen", lambda *_, **__: pytest.fail("it would have listened"))
    refused = command(workspace.root, "serve", "--no-browser", *options)
    assert refused.exit_code == 1
    assert "surgeme user add" in refused.stderr


def test_on_a_network_the_token_opens_nothing(workspace):
    site = Site("surgeme.test", 80)
    with application(workspace, site) as server:
        client = server.test_client()
        client.get(f"/?token={site.token}")
        assert not is_admitted(client)
        assert client.get("/sign-in", headers={"Host": "surgeme.test"}).status_code == 200
        assert client.get("/sign-in", headers={"Host": "elsewhere.test"}).status_code == 400


def test_behind_a_proxy_cookies_are_secure_and_answers_compressed(department):
    site = Site("127.0.0.1", 80, public_origin("https://Surgeme.test:443/"))
    with application(department, site) as server:
        client, public = server.test_client(), {"base_url": "https://surgeme.test"}
        assert client.get("/sign-in").status_code == 400
        unencrypted = {"Origin": "http://surgeme.test"}
        assert sign_in(client, "admin", headers=unencrypted, **public).status_code == 403
        answer = sign_in(client, "admin", headers={"Origin": "https://surgeme.test"}, **public)
        assert re.match("__Host-.*; Secure", answer.headers["Set-Cookie"])
        page = client.get("/", headers={"Accept-Encoding": "gzip"}, **public)
        assert b"<title>Surgeme" in gzip.decompress(page.data)
        assert "Strict-Transport-Security" in page.headers


@pytest.mark.parametrize("url", ["a.test", "http://a.test", "https://a.test/x", "https://a:b"])
def test_a_public_address_must_be_a_bare_https_one(url):
    with pytest.raises(Refusal, match="https://"):
        public_origin(url)
