# Files what spamd calls spam into Junk. Mail that is unsure, ham or unscored goes on to the
# user's own rules. junk-2.3.conf and junk-2.4.conf load this script.
require ["fileinto", "mailbox"];

if header :is "X-Spam-Verdict" "spam" {
    fileinto :create "Junk";
    stop;
}
