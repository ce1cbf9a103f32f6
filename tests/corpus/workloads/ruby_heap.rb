# CRuby allocating over a large live heap; one job is the collector itself.
# usage: ruby ruby_heap.rb TRUTH.csv SEED SECONDS [ONLY_JOB]
require_relative "stages"

data = Random.new(1)
Order = Struct.new(:id, :customer, :lines)
order = ->(id) { Order.new(id, "customer #{data.rand(9999)}", Array.new(3) { |i| [i, "item #{i}"] }) }
orders = Array.new(40_000, &order)
some = ->(count) { orders[data.rand(orders.size - count), count] }

run_stages(
  replace: -> { 500.times { |id| orders[data.rand(orders.size)] = order.call(id) } },
  marshal: -> { Marshal.load(Marshal.dump(some.call(150))) },
  inspect: -> { some.call(250).inspect },
  fractions: -> { (1..500).sum { |i| Rational(1, i) } },
  times: -> { Array.new(700) { |i| Time.at(i * 9999).utc.strftime("%F %T") } },
  collect: -> { GC.start }
)
