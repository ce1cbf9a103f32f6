# Runs jobs in random order for random lengths and logs when each one starts.

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# ARGV: TRUTH.csv SEED SECONDS [ONLY_JOB]
def run_stages(jobs)
  names = ARGV[3] ? [ARGV[3].to_sym] : jobs.keys
  order = Random.new(Integer(ARGV[1]))
  File.open(ARGV[0], "w") do |truth|
    truth.puts "time,label"
    stop = now + Float(ARGV[2])
    name = nil
    while now < stop
      if (other = (names - [name]).sample(random: order))
        truth.printf("%.6f,%s\n", now, name = other)
      end
      deadline = now + 0.08 * 15**order.rand
      jobs[name].call while now < deadline
    end
    truth.printf("%.6f,end\n", now)
  end
end
