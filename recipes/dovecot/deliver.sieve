require ["fileinto", "mailbox", "vnd.dovecot.filter"];

# A sender to block.
if address :is "from" "pest@example.org" {
    fileinto :create "Junk";
    stop;
}

# The first test allows a sender. If the filter fails, the message stays as it was.
if allof (
    not address :is "from" "friend@example.org",
    filter "spamsvm-client",
    header :is "X-Spam-Flag" "YES"
) {
    fileinto :create "Junk";
}
