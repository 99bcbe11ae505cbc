-- For wrk, with one thread: every job that is accepted has its result fetched, and only right results count.
local accepted, sent = {}, 0
right, wrong = 0, 0

request = function()
  local id = table.remove(accepted)
  if id then return wrk.format("GET", "/result/" .. id .. "?wait=30") end
  sent = sent + 1
  return wrk.format("POST", "/enqueue", nil,
    '{"code": "L1: R core.ADD a b ->sum J sum", "frame": {"a": ' .. sent .. ', "b": ' .. (42 - sent) .. '}}')
end

response = function(_, _, body)
  local id = body:match('^{"ok":true,"job_id":"(.-)"')
  if id then
    table.insert(accepted, id)
  elseif body:find('"outcome":"succeeded"', 1, true) and body:find('"out":42,', 1, true) then
    right = right + 1
  else
    wrong = wrong + 1
  end
end

local only
setup = function(thread) only = thread end

done = function(total, latency)
  local errors = total.errors
  print(string.format("%.0f jobs/s from enqueue to result; a request takes %.1f ms, or %.1f ms at p99; %d failed",
    only:get("right") / total.duration * 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    only:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout))
end
