# SpamAssassin's Bayes alone, for peers.py. For each line "ham PATH" or "spam PATH" it learns the
# message, and for "judge PATH" it prints the probability of spam. It makes no network test.
use strict;
use warnings;
use Mail::SpamAssassin;

my $folder = shift;
open my $rules, '<', '/usr/share/spamassassin/72_active.cf' or die "no rules: $!";
my $ignored_headers = join '', grep { /^bayes_ignore_header/ } <$rules>;
my $filter = Mail::SpamAssassin->new({
    local_tests_only => 1,
    dont_copy_prefs  => 1,
    config_text      => <<"SETTINGS",
loadplugin Mail::SpamAssassin::Plugin::Check
loadplugin Mail::SpamAssassin::Plugin::Bayes
include /usr/share/spamassassin/20_aux_tlds.cf
include /usr/share/spamassassin/23_bayes.cf
$ignored_headers
dns_available no
bayes_path $folder/bayes
bayes_auto_learn 0
bayes_auto_expire 0
bayes_min_ham_num 1
bayes_min_spam_num 1
SETTINGS
});
$filter->init_learner({ caller_will_untie => 1 });

while (my $line = <STDIN>) {
    my ($verb, $path) = $line =~ /^(\S+) (.*)/;
    open my $file, '<:raw', $path or die "$path: $!";
    my $message = $filter->parse($file);
    my $status = $verb eq 'judge' ? $filter->check($message) : $filter->learn($message, undef, $verb eq 'spam');
    printf "%.17g\n", $status->{bayes_score} // 0.5 if $verb eq 'judge';
    $status->finish;
    $message->finish;
}
$filter->finish_learner;
