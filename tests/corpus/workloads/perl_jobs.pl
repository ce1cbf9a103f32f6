# Perl moving between jobs. usage: perl perl_jobs.pl TRUTH.csv SEED SECONDS
use strict;
use warnings;
use Storable qw(dclone);
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

sub now { clock_gettime(CLOCK_MONOTONIC) }

my ($path, $seed, $seconds) = @ARGV;
srand 1;
my @words = map { join '', map { chr 97 + rand 12 } 0 .. 2 + rand 6 } 1 .. 3000;
my $text = "@words";
my @rows = map { { id => $_, name => $words[$_], tags => [ 1 .. 4 ] } } 0 .. 600;
my %jobs = (
    regex  => sub { (my $copy = $text) =~ s/\b([a-f])(\w+)\b/$2$1/g },
    hash   => sub { my %counts; $counts{$_}++ for @words },
    sort   => sub { my @sorted = sort { length $a <=> length $b or $a cmp $b } @words },
    format => sub { my @lines = map { sprintf '%-10s %8.3f', $words[$_], $_ / 7 } 0 .. 2000 },
    clone  => sub { dclone(\@rows) },
    sum    => sub { my $sum = 0; $sum += $_ * $_ % 7 for 1 .. 15000 },
);

srand $seed;
open my $truth, '>', $path or die "$path: $!\n";
print $truth "time,label\n";
for (my ($name, $stop) = ('', now() + $seconds); now() < $stop;) {
    my @others = grep { $_ ne $name } sort keys %jobs;
    $name = $others[ rand @others ];
    printf $truth "%.6f,%s\n", now(), $name;
    my $until = now() + 0.08 * 15**rand();
    $jobs{$name}->() while now() < $until;
}
printf $truth "%.6f,end\n", now();
close $truth or die "$path: $!\n";
