-- recovery.lua: replaces all that a halted Redis holds by what deep storage records.
--
-- That takes many steps. From the first to the last, `recovering` keeps Redis halted whatever else it holds.

-- Deletes some of the keys, and returns the cursor for the rest, or '0'.
function operations.wipe(token, cursor)
    require_lease('coordinator', token)
    if not call('HGET', CLUSTER, 'halted') then
        refuse('CONFLICT', 'Redis agrees with deep storage, so there is nothing to recover')
    end
    call('HSET', CLUSTER, 'recovering', token)
    local page = call('SCAN', cursor, 'MATCH', 'henge:*', 'COUNT', 1000)
    for _, key in ipairs(page[2]) do
        if key ~= CLUSTER and not string.find(key, '^henge:lease:') then
            call('UNLINK', key)
        end
    end
    return page[1]
end

local function require_recovering(token)
    require_lease('coordinator', token)
    if call('HGET', CLUSTER, 'recovering') ~= token then
        refuse('CONFLICT', 'the recovery was interrupted')
    end
end

-- The chunks' labels stay empty, so the next append to each takes a new version, and no id comes twice.
function operations.restore_commits(token, commits)
    require_recovering(token)
    for _, fields in ipairs(cmsgpack.unpack(commits)) do
        local ticket, seq, time, body, labels, collected, names, id, task_type, datasource, attempt = unpack(fields)
        ticket, seq, time = digits(ticket), digits(seq), digits(time)
        call('HSET', commit_key(ticket), 'published', seq, 'live', seq, 'live_ms', time, 'body', body, 'labels', labels,
             'collected', collected, 'names', names, 'datasource', datasource)
        note_change(ticket, seq)
        index_documents(ticket, names)
        if id ~= '' then
            call('HSET', task_key(id), 'type', task_type, 'datasource', datasource, 'ticket', ticket, 'state',
                 'SUCCESS', 'attempt', attempt, 'created', time, 'ended', time)
            call('ZADD', 'henge:ended', time, id)
        end
    end
    return 1
end

-- `attempts` holds "TICKET ATTEMPT" for each folder that is to be swept at `sweep_ms`.
function operations.restore_garbage(token, paths, attempts, sweep_ms)
    require_recovering(token)
    doom(paths)
    for attempt in string.gmatch(attempts, '%d+ %d+') do
        call('ZADD', 'henge:garbage', sweep_ms, attempt)
    end
    return 1
end

-- With the horizon at `seq`, every follower starts afresh.
function operations.reopen(token, id, seq, last_live, expired, ticket, default_for_null)
    require_recovering(token)
    call('HDEL', CLUSTER, 'recovering')
    call('HSET', CLUSTER, 'format', FORMAT, 'id', id, 'seq', seq, 'horizon', seq, 'last_live', last_live, 'expired',
         expired, 'ticket', ticket, 'default_for_null', default_for_null)
    return 1
end
