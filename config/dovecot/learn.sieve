# Teaches spamd when a user moves mail into or out of Junk. It is for mdbox, sdbox and encrypted
# stores, which spamd cannot watch. learn-2.3.conf and learn-2.4.conf load this script.
require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.imapsieve", "vnd.dovecot.pipe"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; }

set "from" "";
if environment :is "imap.cause" "COPY" {
    if environment :matches "vnd.dovecot.mailbox-from" "*" { set "from" "${1}"; }
} elsif header :is "X-Spam-Verdict" "spam" {
    # An APPEND does not say where the mail was, but our verdict says where it was delivered.
    set "from" "Junk";
}

# Without a namespace prefix, and only the top level: a subfolder has its parent's role.
if string :matches "${to}" ["INBOX/*", "INBOX.*"] { set "to" "${1}"; }
if string :matches "${to}" ["*/*", "*.*"] { set "to" "${1}"; }
if string :matches "${from}" ["INBOX/*", "INBOX.*"] { set "from" "${1}"; }
if string :matches "${from}" ["*/*", "*.*"] { set "from" "${1}"; }

# Add the names that your users' mail programs give these folders.
set "junk" "|Junk|Spam|Junk E-mail|Junk Email|Junk Mail|";
set "trash" "|Trash|Bin|Deleted|Deleted Items|Deleted Messages|";
set "own" "|Sent|Sent Items|Sent Messages|Sent Mail|Drafts|";

if anyof (string :contains ["${trash}", "${own}"] "|${to}|", string :contains "${own}" "|${from}|") {
    stop;
}

if string :contains "${junk}" "|${from}|" {
    if not string :contains "${junk}" "|${to}|" {
        pipe :copy "spamd-learn" ["ham", "${user}"];
    }
} elsif string :contains "${junk}" "|${to}|" {
    pipe :copy "spamd-learn" ["spam", "${user}"];
}
