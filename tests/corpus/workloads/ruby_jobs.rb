# CRuby moving between jobs. usage: ruby ruby_jobs.rb TRUTH.csv SEED SECONDS
require "json"

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
def fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)

data = Random.new(1)
words = Array.new(3000) { data.rand(36**6).to_s(36) }
text = words.join(" ")
rows = words.first(300).map.with_index { |name, id| { id:, name:, score: data.rand } }
Point = Struct.new(:x, :y, :label)
jobs = {
  json: -> { JSON.parse(JSON.generate(rows)) },
  gsub: -> { text.gsub(/\b([a-m])(\w+)/) { "#{$2}#{$1}" } },
  sort: -> { words.sort_by(&:reverse) },
  group: -> { words.group_by { |word| word[0, 2] }.transform_values(&:size) },
  objects: -> { Array.new(3000) { |i| Point.new(i, i * 0.5, "p#{i}") }.sum(&:y) },
  calls: -> { fibonacci(20) }
}

order = Random.new(Integer(ARGV[1]))
File.open(ARGV[0], "w") do |truth|
  truth.puts "time,label"
  stop = now + Float(ARGV[2])
  name = nil
  while now < stop
    name = (jobs.keys - [name]).sample(random: order)
    truth.printf("%.6f,%s\n", now, name)
    deadline = now + 0.08 * 15**order.rand
    jobs[name].call while now < deadline
  end
  truth.printf("%.6f,end\n", now)
end
