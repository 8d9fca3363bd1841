require ["copy", "environment", "imapsieve", "special-use", "variables", "vnd.dovecot.pipe"];

# Throwing spam away does not make it ham. Where Dovecot does not know a user's Trash, spamsvm
# knows it by its name.
if environment :matches "imap.mailbox" "*" {
    set "folder" "${1}";
    if not anyof (specialuse_exists "${folder}" "\\Trash", specialuse_exists "${folder}" "\\Junk") {
        pipe :copy "spamsvm-client" ["--learntype=ham", "${folder}"];
    }
}
