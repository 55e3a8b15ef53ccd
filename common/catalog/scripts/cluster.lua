-- cluster.lua: leases, and the check that Redis belongs to this deep storage.

-- Each node subscribes to a channel of its own, so Redis knows at once when its process has ended.
local function connected(epoch)
    return epoch and call('PUBSUB', 'NUMSUB', 'henge:node:' .. epoch)[2] > 0
end

-- Takes the lease if its holder is disconnected, or if the caller found the holder of `silent_token` silent.
-- Returns the token and the holder. Tokens follow the clock so that they grow even if Redis is rebuilt.
function operations.lead(role, epoch, url, silent_token)
    local key = 'henge:lease:' .. role
    local token, holder = unpack(call('HMGET', key, 'token', 'holder'))
    if holder ~= epoch and (token == silent_token or not connected(holder)) then
        token, holder = digits(math.max((tonumber(token) or 0) + 1, now_ms())), epoch
        call('HSET', key, 'token', token, 'holder', holder, 'url', url)
    end
    return {token, holder}
end

function operations.leader_url(role)
    local holder, url = unpack(call('HMGET', 'henge:lease:' .. role, 'holder', 'url'))
    if not connected(holder) then
        refuse('UNAVAILABLE', 'no ' .. role .. ' is running')
    end
    return url
end

function operations.check_lease(token)
    require_lease('coordinator', token)
    return 1
end

-- Redis refuses even this write as a replica, or while it cannot save a snapshot.
function operations.check()
    call('DEL', 'henge:nothing')
    require_checked()
    return 1
end

function operations.null_mode()
    require_checked()
    return cluster_number('default_for_null')
end

function operations.set_null_mode(token, default_for_null)
    require_lease('coordinator', token)
    if cluster_number('default_for_null') ~= tonumber(default_for_null) then
        call('HSET', CLUSTER, 'default_for_null', default_for_null)
        advance()
    end
    return 1
end

function operations.identity()
    local fields = call('HMGET', CLUSTER, 'id', 'seq', 'checked', 'halted', 'recovering', 'ticket')
    table.insert(fields, 1, run_id())
    return fields
end

function operations.found(token, id)
    require_lease('coordinator', token)
    if not call('HGET', CLUSTER, 'id') then
        call('HSET', CLUSTER, 'format', FORMAT, 'id', id, 'seq', 0)
    end
    return 1
end

-- `run` is the run of Redis that the coordinator looked at. An empty `objection` approves it.
function operations.judge(token, run, objection)
    require_lease('coordinator', token)
    if run ~= run_id() then
        refuse('CONFLICT', 'Redis restarted while it was being checked')
    end
    if objection == '' and call('HGET', CLUSTER, 'recovering') then
        refuse('CONFLICT', 'a recovery began while Redis was being checked')
    elseif objection ~= '' then
        call('HSET', CLUSTER, 'halted', objection)
    elseif call('HDEL', CLUSTER, 'halted') == 1 or call('HGET', CLUSTER, 'checked') ~= run then
        call('HSET', CLUSTER, 'checked', run)
        call('PUBLISH', 'henge:commits', '')
    end
    return 1
end
