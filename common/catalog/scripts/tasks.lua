-- tasks.lua: a task from its submission until it publishes or fails. task.h has the contracts.

local MAIL_LIFE_MS = 10 * 60 * 1000
local MOST_OPEN_TASKS = 10000

local function task_key(id)
    return 'henge:task:' .. id
end

local function commit_key(ticket)
    return 'henge:commit:' .. ticket
end

local function changes_of_datasource(ticket)
    return 'henge:changes:' .. (call('HGET', commit_key(ticket), 'datasource') or '')
end

local function note_change(ticket, seq)
    call('ZADD', 'henge:changes', seq, ticket)
    call('ZADD', changes_of_datasource(ticket), seq, ticket)
end

local function delete_commit(ticket)
    call('ZREM', 'henge:changes', ticket)
    call('ZREM', changes_of_datasource(ticket), ticket)
    call('DEL', commit_key(ticket))
end

local function find_task(id)
    local fields, task = call('HGETALL', task_key(id)), {id = id}
    if #fields == 0 then
        refuse('NOT_FOUND', 'no task has this id')
    end
    for i = 1, #fields, 2 do
        task[fields[i]] = fields[i + 1]
    end
    return task
end

local function find_open_task(ticket)
    local id = call('ZRANGEBYSCORE', 'henge:open', ticket, ticket)[1]
    return id and find_task(id)
end

local function update_task(id, ...)
    call('HSET', task_key(id), ...)
    call('PUBLISH', 'henge:tasks', id)
end

local function require_running(task, ticket, attempt)
    if task.ticket ~= ticket or task.attempt ~= attempt then
        refuse('CONFLICT', 'a later attempt has taken the task over')
    elseif task.state == 'FAILED' then
        refuse('CONFLICT', 'the task has failed: ' .. task.failure)
    elseif task.state ~= 'RUNNING' then
        refuse('CONFLICT', 'the task has published already')
    end
end

local function save_report(id, report)
    if report ~= '' then
        call('SET', 'henge:report:' .. id, report)
    end
end

local function discard_files(task)
    if task.attempt ~= '0' then
        call('ZADD', 'henge:garbage', 0, task.ticket .. ' ' .. task.attempt)
    end
end

local function end_task(id, state, failure)
    local now = digits(now_ms())
    call('ZREM', 'henge:open', id)
    call('SREM', 'henge:edits', id)
    call('ZADD', 'henge:ended', now, id)
    call('DEL', 'henge:spec:' .. id)
    update_task(id, 'state', state, 'failure', failure, 'ended', now)
end

-- Fails the task unless it has ended or its commit is live.
local function abort_task(task, failure)
    if task.ended then
        return
    elseif task.state == 'PUBLISHED' then
        if call('SREM', 'henge:pending', task.ticket) == 0 then
            return
        end
        delete_commit(task.ticket)
        advance()
    end
    discard_files(task)
    end_task(task.id, 'FAILED', failure)
end

local function lowest_open()
    return tonumber(call('ZRANGE', 'henge:open', 0, 0, 'WITHSCORES')[2]) or cluster_number('ticket') + 1
end

local function task_record(id)
    local record = call('HMGET', task_key(id), 'type', 'datasource', 'ticket', 'state', 'attempt', 'runner',
                        'created', 'started', 'ended', 'failure', 'helped', 'obstacle')
    table.insert(record, 1, id)
    return record
end

local function task_records(ids)
    for i, id in ipairs(ids) do
        ids[i] = task_record(id)
    end
    return ids
end

-- `nonce` tells a repeat of this very call from a second submission of the id.
function operations.submit(id, nonce, task_type, datasource, spec, payload, is_edit)
    require_checked()
    local ticket, first_nonce = unpack(call('HMGET', task_key(id), 'ticket', 'nonce'))
    if ticket then
        return nonce == first_nonce and ticket or refuse('CONFLICT', 'a task with this id already exists')
    end
    if is_edit ~= '1' then
        require_room(0)
        if call('ZCARD', 'henge:open') >= MOST_OPEN_TASKS then
            refuse('CROWDED', 'the limit of ' .. MOST_OPEN_TASKS .. ' tasks are queued or running already')
        end
    end
    local created = digits(math.max(now_ms(), cluster_number('created') + 1))
    ticket = digits(call('HINCRBY', CLUSTER, 'ticket', 1))
    call('HSET', CLUSTER, 'created', created)
    call('MSET', 'henge:spec:' .. id, spec, 'henge:payload:' .. id, payload)
    call('ZADD', 'henge:open', ticket, id)
    if is_edit == '1' then
        call('SADD', 'henge:edits', id)
    end
    update_task(id, 'nonce', nonce, 'type', task_type, 'datasource', datasource, 'ticket', ticket, 'state',
                'QUEUED', 'attempt', 0, 'created', created)
    return ticket
end

function operations.get_task(id)
    return task_record(find_task(id).id)
end

function operations.list_open(after_ticket)
    return task_records(call('ZRANGEBYSCORE', 'henge:open', '(' .. after_ticket, '+inf'))
end

function operations.list_first_open(count)
    return {task_records(call('ZRANGE', 'henge:open', 0, count - 1)), call('ZCARD', 'henge:open')}
end

function operations.list_ended(since_ms, limit)
    return task_records(call('ZREVRANGEBYSCORE', 'henge:ended', '+inf', since_ms, 'LIMIT', 0, limit))
end

function operations.read_document(id, document)
    return call('GET', 'henge:' .. document .. ':' .. find_task(id).id)
end

function operations.start_attempt(id, ticket, attempt, token, runner)
    require_checked()
    require_lease('overlord', token)
    local task = find_task(id)
    if task.ticket ~= ticket or (task.state ~= 'QUEUED' and task.state ~= 'RUNNING') then
        refuse('CONFLICT', 'the task needs no further attempt')
    elseif task.attempt == attempt and task.lease == token then
        return 1
    elseif task.attempt + 1 ~= tonumber(attempt) then
        refuse('CONFLICT', 'another attempt has started meanwhile')
    end
    discard_files(task)
    update_task(id, 'state', 'RUNNING', 'attempt', attempt, 'lease', token, 'runner', runner, 'started',
                digits(now_ms()))
    return 1
end

function operations.announce(id, ticket, attempt, announcement)
    require_running(find_task(id), ticket, attempt)
    return call('PUBLISH', 'henge:announcements', announcement)
end

function operations.call_for_help(id, ticket, attempt)
    require_running(find_task(id), ticket, attempt)
    update_task(id, 'helped', attempt)
    return 1
end

function operations.discard_some_files(id, ticket, attempt, first, limit)
    require_running(find_task(id), ticket, attempt)
    call('ZADD', 'henge:garbage', 0, table.concat({ticket, attempt, first, limit}, ' '))
    return 1
end

function operations.send_mail(id, ticket, attempt, box, message)
    require_running(find_task(id), ticket, attempt)
    call('XADD', box, '*', 'message', message)
    return call('PEXPIRE', box, MAIL_LIFE_MS)
end

function operations.save_report(id, ticket, attempt, report)
    require_checked()
    require_running(find_task(id), ticket, attempt)
    save_report(id, report)
    return 1
end

function operations.fail(id, ticket, attempt, failure, report)
    require_checked()
    local task = find_task(id)
    if task.state ~= 'FAILED' or task.attempt ~= attempt or task.failure ~= failure then
        require_running(task, ticket, attempt)
        save_report(id, report)
        abort_task(task, failure)
    end
    return 1
end

function operations.shut_down(id, failure)
    require_checked()
    abort_task(find_task(id), failure)
    return 1
end

function operations.attempt_is_open(ticket, attempt)
    local task = find_open_task(ticket)
    return task and task.attempt == attempt and 1 or 0
end

function operations.reject(token, ticket, attempt, failure)
    require_coordinator(token)
    local task = find_open_task(ticket)
    if task and task.attempt == attempt then
        abort_task(task, failure)
    end
    return 1
end

function operations.note_obstacle(token, ticket, obstacle)
    require_coordinator(token)
    local task = find_open_task(ticket)
    if task and task.obstacle ~= obstacle then
        update_task(task.id, 'obstacle', obstacle)
    end
    return 1
end

function operations.list_garbage(token)
    require_coordinator(token)
    return call('ZRANGEBYSCORE', 'henge:garbage', 0, digits(now_ms()), 'LIMIT', 0, 100)
end

-- A fenced worker may still be uploading, so its folder is swept a second time after `again_ms`.
function operations.swept(token, attempt, again_ms)
    require_coordinator(token)
    local due, now = tonumber(call('ZSCORE', 'henge:garbage', attempt)), now_ms()
    if due == 0 then
        call('ZADD', 'henge:garbage', digits(now + again_ms), attempt)
    elseif due and due <= now then
        call('ZREM', 'henge:garbage', attempt)
    end
    return 1
end

function operations.forget_tasks(token, before_ms)
    require_coordinator(token)
    local ids = call('ZRANGEBYSCORE', 'henge:ended', '-inf', '(' .. before_ms, 'LIMIT', 0, 500)
    for _, id in ipairs(ids) do
        call('UNLINK', task_key(id), 'henge:payload:' .. id, 'henge:report:' .. id, 'henge:effects:' .. id)
        call('ZREM', 'henge:ended', id)
    end
    return #ids
end
