"""Starting, stopping, and changing the model under a running server."""

import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from server.harness import body_of, counts, reply_to, request, status_of, wait_until, without_stamp
from support import SPAMSVM, run, sample

from spamsvm.model.directory import MODEL, SAMPLES, writer_lock

SPAM, HAM = sample("spam", 500), sample("ham", 500)


def tell(label, raw):
    return request("TELL", raw, f"Message-class: {label}", "Set: local")


def refusal_to_start(server):
    assert server.process.wait(60) != 0
    return server.log.splitlines()[-1]


@pytest.mark.parametrize(("arguments", "mode"), [((), 0o600), (("--socket-mode", "660"), 0o660)])
def test_the_socket_is_its_owners_unless_told_otherwise(serve, socket_path, arguments, mode):
    serve(*arguments)
    assert stat.S_IMODE(socket_path.stat().st_mode) == mode


def test_a_port_is_on_loopback_and_is_not_shared(serve):
    host, port = serve("--port", 0).address
    assert host == "127.0.0.1"
    assert "choose another --port" in refusal_to_start(serve("--port", port))


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(serve):
    crashed = serve()
    crashed.process.kill()
    crashed.process.wait()
    live = serve()
    assert "a server is listening" in refusal_to_start(serve())
    assert live.calls_spam(SPAM)


def test_a_file_in_the_sockets_place_is_kept(serve, socket_path):
    socket_path.write_text("precious")
    assert "is not a socket" in refusal_to_start(serve())
    assert socket_path.read_text() == "precious"


@pytest.mark.parametrize(
    "arguments", [("--port", 0, "--socket", "s"), ("--host", "127.0.0.1"), ("--socket-mode", "rw")]
)
def test_an_unclear_place_is_refused(serve, arguments):
    assert "give " in refusal_to_start(serve(*arguments))


def test_sigterm_finishes_the_requests_in_hand(server, socket_path):
    data = request("PROCESS", SPAM)
    unfinished, idle = server.connect(data[:-9]), server.connect()
    teaching = server.connect(tell("ham", HAM))
    server.process.terminate()

    def is_closed():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(socket_path))

    wait_until(is_closed)
    unfinished.sendall(data[-9:])
    assert without_stamp(body_of(reply_to(unfinished))) == SPAM
    assert b"DidSet: local" in reply_to(teaching)
    assert status_of(reply_to(idle)) == 75
    assert server.process.wait(60) == 0 and not socket_path.exists()


def test_sighup_does_not_stop_it(server):
    server.process.send_signal(signal.SIGHUP)
    assert server.calls_spam(SPAM) and server.stop() == 0


def test_a_new_model_is_taken_up_with_no_request_dropped(server, own_model):
    assert server.calls_spam(SPAM)
    with ThreadPoolExecutor() as pool:
        learning = pool.submit(run, "learn", own_model, "ham", stdin=SPAM)
        wait_until(lambda: not server.calls_spam(SPAM))
        learning.result()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(b"junk" * 5000),
        lambda path: path.unlink(),
    ],
    ids=["emptied", "cut", "overwritten", "removed"],
)
def test_a_damaged_model_leaves_the_old_one_serving(server, own_model, damage):
    before = server.ask(request("PROCESS", SPAM))
    damage(own_model / MODEL)
    wait_until(lambda: "keeping the model in use" in server.log)
    assert server.ask(request("PROCESS", SPAM)) == before
    run("learn", own_model, "ham", stdin=SPAM)
    wait_until(lambda: not server.calls_spam(SPAM))


def test_the_model_file_alone_is_enough_to_serve(serve, own_model, tmp_path):
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / MODEL).write_bytes((own_model / MODEL).read_bytes())
    assert serve(model=tmp_path / "copy").calls_spam(SPAM)


def test_it_does_not_start_without_a_sound_model(serve, own_model, tmp_path):
    assert "train" in refusal_to_start(serve(model=tmp_path / "absent"))
    (own_model / MODEL).write_bytes(b"junk")
    assert str(own_model) in refusal_to_start(serve("--allow-tell"))


def test_it_can_be_taught_from_nothing(serve, tmp_path):
    server = serve("--allow-tell", model=tmp_path / "new")
    assert server.spamc(SPAM).stdout == run("filter", tmp_path / "new", stdin=SPAM).stdout
    assert status_of(server.ask(request("CHECK", SPAM))) == 69
    assert b"DidSet" in server.ask(tell("spam", SPAM))
    assert b"DidSet" in server.ask(tell("ham", HAM))
    assert server.calls_spam(SPAM) and not server.calls_spam(HAM)


def test_forgetting_the_last_spam_leaves_a_model_that_junks_nothing(serve, tmp_path):
    server = serve("--allow-tell", model=tmp_path / "new")
    for data in (tell("spam", SPAM), tell("ham", HAM), request("TELL", SPAM, "Remove: local")):
        assert b"Did" in server.ask(data)
    assert not server.calls_spam(SPAM)


def test_lessons_that_wait_for_another_writer_hold_up_no_scoring(serve, own_model):
    server = serve("--allow-tell", "--max-connections", 5)
    with writer_lock(own_model):
        waiting = [server.connect(tell("ham", raw)) for raw in (SPAM, HAM)]
        assert status_of(server.ask(tell("ham", HAM))) == 75
        assert server.calls_spam(SPAM)
    assert all(b"DidSet" in reply_to(client) for client in waiting)
    assert not server.calls_spam(SPAM)


def test_a_lesson_that_fails_is_refused(server, own_model):
    (own_model / SAMPLES).write_bytes(b"junk" * 5000)
    assert status_of(server.ask(tell("ham", SPAM))) == 75
    assert server.calls_spam(SPAM)


def test_sigterm_is_obeyed_while_a_lesson_waits_for_the_lock(server, own_model):
    with writer_lock(own_model):
        waiting = server.connect(tell("ham", SPAM))
        wait_until(server.children)
        assert server.stop() == 0 and status_of(reply_to(waiting)) == 75
    assert counts(own_model) == (120, 120)


def test_a_log_that_nobody_reads_stops_no_mail(own_model, socket_path):
    command = [SPAMSVM, "serve", "--model", own_model, "--socket", socket_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert b"listening" in process.stderr.readline()
        for _ in range(1500):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(str(socket_path))
                client.settimeout(60)
                client.sendall(request("CHECK", SPAM))
                assert b"Spam: True" in reply_to(client)
        process.stderr.read1(1 << 20)
        process.terminate()
        assert b"lines that nobody read" in process.stderr.read()


def test_a_large_move_is_learned_whole_and_in_a_few_updates(server, own_model):
    clients = [server.connect(tell("spam", sample("spam", 200 + n))) for n in range(500)]
    assert all(b"DidSet" in reply_to(client) for client in clients)
    assert counts(own_model) == (120, 620) and server.log.count("took up a new model") < 20


def test_lessons_in_one_batch_keep_their_order_and_their_own_answers(server, own_model):
    forget = request("TELL", SPAM, "Remove: local")
    lessons = [tell("ham", HAM), tell("ham", SPAM), tell("ham", SPAM), forget, forget]
    with writer_lock(own_model):
        clients = []
        for lesson in [*lessons, tell("spam", HAM)]:
            clients.append(server.connect(lesson))
            server.calls_spam(SPAM)  # by its reply, the lesson before it has been read
    changed = [b"Did" in reply_to(client) for client in clients]
    assert changed == [True, True, False, True, False, True] and server.calls_spam(HAM)
