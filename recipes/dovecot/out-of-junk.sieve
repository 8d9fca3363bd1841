require ["copy", "environment", "imapsieve", "vnd.dovecot.pipe"];

# Throwing spam away does not make it ham. List every name that your users' programs give to Trash.
if not environment :is "imap.mailbox" ["Junk", "Trash", "Deleted Items", "Deleted Messages"] {
    pipe :copy "spamsvm-client" ["--learntype=ham"];
}
