"""One pass over an account. Start reading at passes.py."""
