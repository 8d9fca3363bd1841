"""Damaged input raises nothing. SPAMSVM_FUZZ_ROUNDS=200000 makes a long run."""

import os
import random

from mail.generators import FORMS, damaged, identity_of, random_message, read, splinters

from spamsvm.mail.arrival import arrival_time
from spamsvm.mail.identity.reduction import reduced
from spamsvm.mail.message import Message

ROUNDS = int(os.environ.get("SPAMSVM_FUZZ_ROUNDS", "3000"))


def test_any_bytes_make_a_message_whose_stored_form_is_final():
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        raw = damaged(rng, random_message(rng)) if seed % 3 else splinters(rng)
        message = Message(raw)
        for part in message.parts:
            assert 0 <= part.start <= part.end <= len(message.data), seed
            assert "\n" not in part.filename, seed
        for part in message.shown_parts() + message.passed_over_parts():
            part.utf8()
        assert arrival_time(message.header, None) > 0, seed
        stored = reduced(message)
        assert reduced(Message(stored)) == stored, seed
        assert identity_of(stored) == identity_of(raw), seed


def test_a_damaged_mailbox_is_read_or_reported(tmp_path):
    rng = random.Random(0)
    mail = [random_message(rng) for _ in range(3)]
    files = [next(iter(form(mail).values())) for form in FORMS.values()]
    path = tmp_path / "in"
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        path.write_bytes(damaged(rng, rng.choice(files)))
        found, tally = read(path)
        assert found or tally.failures or tally.skipped, seed
