# SPDX-License-Identifier: GPL-2.0-or-later
# Takes random articles from a stock that is kept in a Hash.
Article = Struct.new(:count, :price)

def make_step(size)
  stock = size.times.to_h { |id| [id, Article.new(0, id % 100)] }
  lambda do
    500.times do
      article = stock[rand(size)]
      article.count += article.price
    end
  end
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
def cpu = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

path, *lengths = ARGV
steps = [make_step(200), make_step(3_000_000)]
GC.start
File.open(path, "w") do |truth|
  truth.puts "time,label,steps,cpu"
  lengths.each_with_index do |length, turn|
    used, start, count = cpu, now, 0
    while now < start + Float(length)
      steps[turn % 2].call
      count += 1
    end
    truth.puts [start, %w[small large][turn % 2], count, cpu - used].join(",")
  end
  truth.puts "#{now},end,0,0"
end
