# SPDX-License-Identifier: GPL-2.0-or-later
# Counts the hits and the bytes of each visitor in a hash, as a log analyser does.
use strict;
use warnings;
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC CLOCK_THREAD_CPUTIME_ID);

sub make_step {
	my ($count) = @_;
	my %visitors;

	$visitors{ sprintf "host-%08d", $_ } = [0, 0] for 0 .. $count - 1;
	return sub {
		for (1 .. 1000) {
			my $visitor = $visitors{ sprintf "host-%08d", rand $count };
			$visitor->[0]++;
			$visitor->[1] += $_;
		}
	};
}

my ($path, @lengths) = @ARGV;
my @steps = (make_step(100), make_step(1_500_000));

open my $truth, '>', $path or die "$path: $!\n";
print $truth "time,label,steps,cpu\n";
while (my ($turn, $length) = each @lengths) {
	my ($used, $start) = map { clock_gettime($_) } CLOCK_THREAD_CPUTIME_ID, CLOCK_MONOTONIC;
	my $count = 0;

	for (; clock_gettime(CLOCK_MONOTONIC) < $start + $length; $count++) {
		$steps[ $turn % 2 ]->();
	}
	printf $truth "%.6f,%s,%d,%.6f\n", $start, $turn % 2 ? 'large' : 'small', $count,
		clock_gettime(CLOCK_THREAD_CPUTIME_ID) - $used;
}
printf $truth "%.6f,end,0,0\n", clock_gettime(CLOCK_MONOTONIC);
close $truth or die "$path: $!\n";
