"""What the page and the digest share: their templates' setting, and their words for things."""
