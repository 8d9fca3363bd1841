require ["copy", "vnd.dovecot.pipe"];

pipe :copy "spamsvm-client" ["--learntype=spam"];
