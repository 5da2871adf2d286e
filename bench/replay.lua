-- For wrk: posts a file's lines in turn, and counts the answers that are not 200 with a hit.
-- Arguments: the file, and the text that an answer with a hit holds.

local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  requests, sent, marker, wrong = {}, 0, arguments[2], 0
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, nil, body))
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function response(status, _, body)
  if status ~= 200 or not body:find(marker, 1, true) then
    wrong = wrong + 1
  end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("wrong")
  end
  print(summary.requests, failed, summary.duration)
end
