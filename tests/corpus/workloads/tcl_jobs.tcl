# Tcl moving between jobs. It has only a wall clock, hence the wrapper.
# usage: python3 with_clock_offset.py tclsh tcl_jobs.tcl TRUTH.csv SEED SECONDS
proc now {} { expr {[clock microseconds] / 1e6 - $::env(CLOCK_OFFSET)} }

lassign $argv path seed seconds
expr {srand(1)}
for {set i 0} {$i < 4000} {incr i} { lappend words [format %x [expr {int(rand() * 1e7)}]] }
set text [join [lrange $words 0 500]]

namespace eval job {
    proc sort {} { lsort -dictionary $::words }
    proc regex {} { regsub -all {\m([a-f1-4])(\w+)} $::text {\2\1} }
    proc count {} { foreach word $::words { dict incr counts $word } }
    proc replace {} { string map {a1 x b2 y c3 z ff {} 00 o} [string repeat $::text 20] }
    proc sum {} { for {set i 0; set x 0} {$i < 8000} {incr i} { set x [expr {$x + sqrt($i)}] } }
    proc dates {} { for {set i 0} {$i < 100} {incr i} { clock format [expr {$i * 99991}] -gmt 1 } }
}

set names [lsort [info procs job::*]]
foreach name $names { $name }
expr {srand($seed * 7919)}
set truth [open $path w]
puts $truth time,label
for {set at 0; set stop [expr {[now] + $seconds}]} {[now] < $stop} {} {
    set at [expr {($at + 1 + int(rand() * ([llength $names] - 1))) % [llength $names]}]
    set name [lindex $names $at]
    puts $truth [format %.6f,%s [now] [namespace tail $name]]
    for {set until [expr {[now] + 0.08 * 15 ** rand()}]} {[now] < $until} {} { $name }
}
puts $truth [format %.6f,end [now]]
close $truth
