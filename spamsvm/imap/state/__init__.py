"""What is remembered of an account between passes, in the model directory."""
