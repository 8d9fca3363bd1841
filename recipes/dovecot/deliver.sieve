require ["fileinto", "mailbox", "vnd.dovecot.filter"];

# If the filter fails, the message stays as it was.
if allof (filter "spamsvm-client", header :matches "X-SpamSVM" "spam;*") {
    fileinto :create "Junk";
}
