"""The milter protocol, by which Postfix and Sendmail ask during SMTP."""
