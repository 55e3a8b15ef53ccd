-- commits.lua: a commit from pending to live to pruned, and how followers learn of it.
--
-- henge:changes holds each commit once, at the sequence number of its last change. So one operation both
-- loads a follower and keeps it up to date, and there is no log to trim. henge:changes:DATASOURCE has the same
-- for the commits of one datasource.

-- So that no page keeps Redis from its other clients for long.
local PAGE_COMMITS, PAGE_BYTES = 1000, 4000000

-- How long the task record of an amendment lasts, which only its maker reads.
local UNLISTED_LIFE_MS = 10 * 60 * 1000

local function commit_record(ticket)
    local record = call('HMGET', commit_key(ticket), 'published', 'live', 'live_ms', 'collected', 'body', 'labels',
                        'previous')
    table.insert(record, 1, ticket)
    return record
end

-- Returns "VERSION FIRST_PARTITION " for each "START/END COUNT" in `chunks`. A task's own version is unique,
-- and is the chunk's current one at most once, so no id is given twice.
local function assign_labels(task, replaces, chunks)
    local key, labels = 'henge:chunks:' .. task.datasource, {}
    for chunk, count in string.gmatch(chunks, '(%S+) (%d+)') do
        local current, next_partition = string.match(call('HGET', key, chunk) or '', '(%d+) (%d+)')
        local version, first = task.created, 0
        if current and not replaces then
            version, first = current, tonumber(next_partition)
        end
        if not current or tonumber(version) >= tonumber(current) then
            call('HSET', key, chunk, version .. ' ' .. digits(first + count))
        end
        labels[#labels + 1] = version .. ' ' .. digits(first) .. ' '
    end
    return table.concat(labels)
end

local function make_pending(task, ...)
    local ticket, seq = task.ticket, advance()
    call('HSET', commit_key(ticket), 'published', seq, 'datasource', task.datasource, ...)
    call('SADD', 'henge:pending', ticket)
    note_change(ticket, seq)
end

function operations.publish(id, ticket, attempt, replaces, chunks, body, report)
    require_checked()
    local task = find_task(id)
    if task.published == attempt then
        return 1
    end
    require_running(task, ticket, attempt)
    make_pending(task, 'body', body, 'labels', assign_labels(task, replaces == '1', chunks))
    save_report(id, report)
    update_task(id, 'state', 'PUBLISHED', 'published', attempt)
    return 1
end

-- henge:documents has the ticket of each document's current version, and henge:deletions that of its deletion
-- while a task from before may be open.
local function index_documents(ticket, names)
    for _, document in ipairs(cmsgpack.unpack(names)) do
        if document[2] then
            call('HDEL', 'henge:documents', document[1])
            call('ZADD', 'henge:deletions', ticket, document[1])
            call('ZREMRANGEBYSCORE', 'henge:deletions', 0, lowest_open())
        else
            call('HSET', 'henge:documents', document[1], ticket)
        end
    end
end

-- Each commit names the one before it, so that a recovery notices a missing manifest.
local function go_live(ticket)
    local key, seq = commit_key(ticket), advance()
    call('HSET', key, 'live', seq, 'live_ms', digits(now_ms()), 'previous', digits(cluster_number('last_live')))
    call('HSET', CLUSTER, 'last_live', seq)
    note_change(ticket, seq)
    call('ZADD', 'henge:unsettled', seq, ticket)
    local names = call('HGET', key, 'names')
    if names then
        index_documents(ticket, names)
    end
end

function operations.turn_live(token, ticket, effects)
    require_coordinator(token)
    if call('SREM', 'henge:pending', ticket) == 1 then
        go_live(ticket)
        call('SET', 'henge:effects:' .. find_open_task(ticket).id, effects)
    end
    return 1
end

-- The earliest live commit that has no manifest yet.
function operations.next_unsettled(token)
    require_coordinator(token)
    local ticket = call('ZRANGE', 'henge:unsettled', 0, 0)[1]
    return ticket and commit_record(ticket) or false
end

function operations.settle(token, ticket)
    require_coordinator(token)
    if call('ZREM', 'henge:unsettled', ticket) == 1 then
        local task = find_open_task(ticket)
        end_task(task.id, 'SUCCESS', '')
        local seq, killed = unpack(call('HMGET', commit_key(ticket), 'live', 'killed'))
        if killed and killed ~= '' then
            call('HSET', 'henge:killed', ticket, seq .. killed)
            call('HDEL', commit_key(ticket), 'killed')
        end
        if task.unlisted then
            call('ZREM', 'henge:ended', task.id)
            call('PEXPIRE', task_key(task.id), UNLISTED_LIFE_MS)
        end
    end
    return 1
end

-- An edit plans with what has not expired, so that must stand still while one is open.
function operations.expire(token, seq)
    require_coordinator(token)
    if call('SCARD', 'henge:edits') == 0 and tonumber(seq) > cluster_number('expired') then
        call('HSET', CLUSTER, 'expired', seq)
        advance()
    end
    return 1
end

local function doom(paths)
    for path in string.gmatch(paths, '%S+') do
        call('SADD', 'henge:doomed', path)
    end
end

-- `shards` holds "TICKET INDEX" for each shard whose file is about to be deleted. The files are queued in the
-- same step, so a crash leaves none behind.
function operations.collect(token, shards, paths)
    require_coordinator(token)
    local indexes = {}
    for ticket, index in string.gmatch(shards, '(%d+) (%d+)') do
        indexes[ticket] = (indexes[ticket] or '') .. index .. ' '
    end
    local seq
    for ticket, added in pairs(indexes) do
        local key = commit_key(ticket)
        if call('EXISTS', key) == 1 then
            seq = advance()
            call('HSET', key, 'collected', (call('HGET', key, 'collected') or '') .. added)
            note_change(ticket, seq)
        end
    end
    doom(paths)
    return 1
end

-- The files of a kill are doomed once no snapshot from before it, and no lower ticket, is in use.
function operations.list_doomed(token, pinned_seq)
    require_coordinator(token)
    for _, ticket in ipairs(call('HKEYS', 'henge:killed')) do
        if tonumber(ticket) < lowest_open() then
            local seq, paths = string.match(call('HGET', 'henge:killed', ticket), '(%d+)(.*)')
            if tonumber(seq) <= tonumber(pinned_seq) then
                doom(paths)
                call('HDEL', 'henge:killed', ticket)
            end
        end
    end
    return call('SRANDMEMBER', 'henge:doomed', 1000)
end

function operations.deleted(token, paths)
    require_coordinator(token)
    for path in string.gmatch(paths, '%S+') do
        call('SREM', 'henge:doomed', path)
    end
    return 1
end

-- The horizon is the latest change that can no longer be read. A follower from before it must start afresh.
function operations.prune(token, tickets)
    require_coordinator(token)
    local horizon = cluster_number('horizon')
    for ticket in string.gmatch(tickets, '%d+') do
        horizon = math.max(horizon, tonumber(call('ZSCORE', 'henge:changes', ticket)) or 0)
        if call('HSTRLEN', commit_key(ticket), 'names') > 1 then
            call('HINCRBY', CLUSTER, 'document_prunes', 1)
        end
        delete_commit(ticket)
    end
    call('HSET', CLUSTER, 'horizon', digits(horizon))
    return 1
end

-- A page of the commits that changed after `cursor`, for a follower that is at `base` and was loaded while the
-- run `known` of Redis was the checked one. Such a follower can go on before a restarted Redis has been
-- checked, if Redis has at least what it has seen. Unless `datasource` is empty, only its commits count.
function operations.changes(known, base, cursor, datasource)
    require_not_halted()
    local id, checked, seq, horizon = unpack(call('HMGET', CLUSTER, 'id', 'checked', 'seq', 'horizon'))
    if checked ~= known or tonumber(seq) < tonumber(base) then
        require_checked()
    end
    local key = datasource == '' and 'henge:changes' or 'henge:changes:' .. datasource
    local changed = call('ZRANGEBYSCORE', key, '(' .. cursor, '+inf', 'WITHSCORES', 'LIMIT', 0, PAGE_COMMITS)
    local records, bytes = {}, 0
    for i = 1, #changed, 2 do
        local record = commit_record(changed[i])
        if tonumber(record[2]) <= tonumber(base) then
            record[6], record[7] = '', ''
        end
        records[#records + 1], bytes, cursor = record, bytes + #record[6], changed[i + 1]
        if bytes > PAGE_BYTES then
            break
        end
    end
    local more = #records == PAGE_COMMITS or bytes > PAGE_BYTES
    return {id, checked, seq, horizon, more and cursor or 0, lowest_open(),
            call('SMEMBERS', 'henge:pending'), records, cluster_number('default_for_null'), cluster_number('expired'),
            cluster_number('ticket'), cluster_number('document_prunes')}
end
