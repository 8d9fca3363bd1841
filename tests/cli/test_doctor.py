import os
import shutil

import pytest
from server.harness import Server, request, wait_until
from support import listed, run, sample

from spamsvm import SpamFilter, checks


def failing(model):
    found = checks.all_checks(str(model), str(model / "config.toml"), thorough=True)
    assert all(it.remedy for it in found if not it.ok)
    return [it.check for it in found if not it.ok]


def test_rows_and_exit_status(own_model, tmp_path):
    assert all(row["ok"] for row in listed("doctor", own_model))
    said = " ".join(run("doctor", tmp_path / "typo", status=1).stdout.decode().split())
    assert f"spamsvm train --model {tmp_path}/typo" in said and not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    "text", [None, "[web]\nprot = 0", '[web]\nport = "eighty"', "[serve]\nx = 1", "[Web]"]
)
def test_a_slip_in_any_table_of_the_settings_is_found(own_model, tmp_path, text):
    if text:
        (tmp_path / "config.toml").write_text(text)
    said = run("doctor", own_model, "--config", tmp_path / "config.toml", status=1).stdout
    assert said.count(b"FAILED") == said.count(b"FAILED  settings") == 1


@pytest.mark.parametrize(
    ("pattern", "failed"),
    [
        ("model.bin", ["mail is judged", "model files"]),
        ("senders.bin", ["mail is judged", "model files"]),
        ("users/*.bin", ["mail is judged", "model files"]),
        ("samples.sqlite", ["samples"]),
        ("history.sqlite", ["mail is judged"]),
        ("config.toml", ["settings"]),
    ],
)
def test_each_damaged_file_is_found(own_model, pattern, failed):
    SpamFilter(own_model).allow("jo@example.com")
    run("learn", own_model, "ham", "--user", "kim", stdin=sample("spam", 900))
    run("filter", own_model, "--history", stdin=sample("spam", 901))
    (own_model / "config.toml").touch()
    assert failing(own_model) == []
    for path in own_model.glob(pattern):
        path.write_bytes(b"junk" * 2000)
    assert failing(own_model) == failed


def test_a_full_disk(own_model, monkeypatch):
    usage = shutil.disk_usage(own_model)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1 << 20))
    assert failing(own_model) == ["disk"]


def test_a_unit_of_this_model_that_has_failed(own_model, tmp_path, monkeypatch):
    units = tmp_path / "configuration/systemd/user"
    units.mkdir(parents=True)
    (units / "spamsvm.service").write_text(f'ExecStart=spamsvm web "--model" "{own_model}"\n')
    (units / "spamsvm-other.service").write_text(f"ExecStart=spamsvm web --model {own_model}2\n")
    (tmp_path / "systemctl").write_text("#!/bin/sh\necho failed\n")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert failing(own_model) == ["service spamsvm.service"]


def test_a_server_that_gives_no_verdicts_with_its_options_from_the_file(own_model, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(
        '[serve]\nsocket = "unused"\nsocket-mode = 660\nhistory = true\nallow_tell = true'
    )
    (own_model / "model.bin").rename(tmp_path / "aside")
    line = ["serve", "--model", own_model, "--config", config, "--port", "0"]
    server = Server(tmp_path / "log", line)
    try:
        server.ask(request("CHECK", sample("spam", 900)))
        wait_until((own_model / "history.sqlite").exists)
        (tmp_path / "aside").rename(own_model / "model.bin")
        wait_until(lambda: failing(own_model) == ["mail is judged"] and "took up" in server.log)
        assert server.calls_spam(sample("spam", 900))
        wait_until(lambda: failing(own_model) == [])
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("command", "setting", "said"),
    [
        ("serve", "prot = 783", b"[serve] has no prot"),
        ("serve", "port = 70000", b"[serve] port: 70000 is not in the range"),
        ("serve", "port = [1, 2]", b"give one value"),
        ("web", "public_url = 'http://example.org'", b"give an address with TLS"),
        ("web", "revoke_links = true", b"[web] has no revoke_links"),
    ],
)
def test_a_slip_in_the_options_is_named(model, tmp_path, command, setting, said):
    (tmp_path / "config.toml").write_text(f"[{command}]\n{setting}\n")
    assert said in run(command, model, "--config", tmp_path / "config.toml", status=1).stderr
