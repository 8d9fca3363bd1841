"""The protocol of SpamAssassin's spamd, which spamc, Exim and many others speak."""
