-- LuaJIT moving between jobs. usage: luajit lua_jobs.lua TRUTH.csv SEED SECONDS
local ffi = require("ffi")
ffi.cdef("int clock_gettime(int clock, long *time);")
local CLOCK_MONOTONIC, time = 1, ffi.new("long[2]")

local function now()
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time[0]) + tonumber(time[1]) / 1e9
end

local words = {}
for i = 1, 3000 do words[i] = ("%x"):format(math.random(1e8)) end
local text = table.concat(words, " ")

local function tree(depth)
  return depth > 0 and { tree(depth - 1), tree(depth - 1) } or {}
end

local jobs = {}
function jobs.trees() return tree(12) end
function jobs.gsub() return text:gsub("(%a+)(%d+)", "%2%1") end
function jobs.sort() table.sort({ unpack(words) }, function(a, b) return a > b end) end
function jobs.strings()
  local seen = {}
  for i, word in ipairs(words) do seen[word:upper() .. ":" .. i] = true end
  return seen
end
function jobs.orbit()
  local x, y, vx, vy = 1, 0, 0, 1
  for _ = 1, 50000 do
    local pull = 1e-3 / math.sqrt(x * x + y * y) ^ 3
    vx, vy = vx - x * pull, vy - y * pull
    x, y = x + vx * 1e-3, y + vy * 1e-3
  end
  return x
end
function jobs.yield()
  local sum = 0
  for i in coroutine.wrap(function() for i = 1, 20000 do coroutine.yield(i) end end) do
    sum = sum + i
  end
  return sum
end

local names = { "trees", "gsub", "sort", "strings", "orbit", "yield" }
local warm = now() + 1
while now() < warm do
  for _, name in ipairs(names) do jobs[name]() end
end
math.randomseed(tonumber(arg[2]))
local truth = assert(io.open(arg[1], "w"))
truth:write("time,label\n")
local at, stop = 0, now() + tonumber(arg[3])
while now() < stop do
  at = (at + math.random(#names - 1)) % #names
  truth:write(("%.6f,%s\n"):format(now(), names[at + 1]))
  local deadline = now() + 0.08 * 15 ^ math.random()
  while now() < deadline do jobs[names[at + 1]]() end
end
truth:write(("%.6f,end\n"):format(now()))
assert(truth:close())
