# Teaches spamd when a user moves mail into or out of Junk. It is for mdbox, sdbox and encrypted
# stores, which spamd cannot watch. learn-2.3.conf and learn-2.4.conf load this script.
require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.imapsieve", "vnd.dovecot.pipe"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set :lower "to" "${1}"; }

set "from" "";
if environment :is "imap.cause" "COPY" {
    if environment :matches "vnd.dovecot.mailbox-from" "*" { set :lower "from" "${1}"; }
} elsif header :is "X-Spam-Verdict" "spam" {
    # An APPEND does not say where the mail was, but our verdict says where it was delivered.
    set "from" "junk";
}

# Without a namespace prefix, and only the top level: a subfolder has its parent's role.
if string :matches "${to}" ["inbox/*", "inbox.*"] { set "to" "${1}"; }
if string :matches "${to}" ["*/*", "*.*"] { set "to" "${1}"; }
if string :matches "${from}" ["inbox/*", "inbox.*"] { set "from" "${1}"; }
if string :matches "${from}" ["*/*", "*.*"] { set "from" "${1}"; }

# Add the names that your users' mail programs give these folders, with A to Z in lower case.
set "junk" "|junk|spam|junk e-mail|junk email|junk mail|";
set "own" "|sent|sent items|sent messages|sent mail|drafts|";

if string :contains "${own}" ["|${to}|", "|${from}|"] { stop; }

if string :contains "${junk}" "|${from}|" {
    # Throwing spam away does not pardon it, so part of a trash can's name is enough.
    if not anyof (
        string :contains "${junk}" "|${to}|",
        string :is "${to}" ["bin", "kosz", "koš"],
        string :contains "${to}" [
            "trash", "delet", "expunged", "recycl", "rubbish", "quarant", "papierkorb", "gelöscht",
            "corbeille", "supprimé", "papelera", "eliminad", "cestino", "eliminat", "lixeira",
            "excluíd", "prullen", "verwijderd", "papperskorg", "papirkurv", "roskakori",
            "Корзина", "Удал", "ゴミ箱", "ごみ箱", "削除", "删除", "垃圾", "휴지통"
        ]
    ) {
        pipe :copy "spamd-learn" ["ham", "${user}"];
    }
} elsif string :contains "${junk}" "|${to}|" {
    pipe :copy "spamd-learn" ["spam", "${user}"];
}
