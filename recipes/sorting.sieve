# Files the mail that `spamsvm filter --sort` has stamped. Folder levels must be parted by "/":
# in Dovecot, set `separator = /` in the inbox's namespace.
require ["fileinto", "mailbox", "variables"];

if header :is "X-Spam-Flag" "YES" {
    fileinto :create "Junk";
    stop;
}

# Only into a folder that exists.
if header :matches "X-SpamSVM-Folder" "*" {
    set "folder" "${1}";
    if mailboxexists "${folder}" {
        fileinto "${folder}";
    }
}
