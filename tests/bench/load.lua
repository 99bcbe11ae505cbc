-- For wrk. Posts the lines of the file $BODIES in turn, or GETs if it is empty. @N@ becomes a number that is new each time.
local bodies, sent, threads = {}, 0, {}
for line in io.lines(os.getenv("BODIES")) do table.insert(bodies, line) end
failures = 0

if #bodies > 0 then wrk.method, wrk.body = "POST", bodies[1] end
if #bodies > 1 or (bodies[1] or ""):find("@N@", 1, true) then
  request = function()
    sent = sent + 1
    return wrk.format(nil, nil, nil, (bodies[sent % #bodies + 1]:gsub("@N@", os.time() .. sent)))
  end
end

setup = function(thread) table.insert(threads, thread) end

response = function(status, _, text)
  if status ~= 200 or text:find('^{"ok": ?false') then failures = failures + 1 end
end

done = function(total, latency)
  local errors = total.errors
  print(total.requests / total.duration * 1e6, latency:percentile(50), latency:percentile(99),
        errors.connect + errors.read + errors.write + errors.timeout + threads[1]:get("failures"))
end
