# CRuby moving between jobs. usage: ruby ruby_jobs.rb TRUTH.csv SEED SECONDS
require "json"
require_relative "stages"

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

run_stages(jobs)
